"""What stands in a stored text for the parts that were taken out."""

MARK = "[redacted]"
PRIVATE_MARK = "[private]"


def has_mark(text: str) -> bool:
    return MARK in text or PRIVATE_MARK in text
