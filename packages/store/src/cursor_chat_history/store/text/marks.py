"""What stands in a stored text for the parts that were taken out, and what marks our own words."""

MARK = "[redacted]"
PRIVATE_MARK = "[private]"

RECALL_OPENS = "[chat-history recall]"
RECALL_CLOSES = "[end of recall]"
"""These enclose what our hook tells an agent, so that it is never read back as the agent's own."""


def has_mark(text: str) -> bool:
    return MARK in text or PRIVATE_MARK in text
