"""Text as the lines that git sees."""


def lines_of(text: str) -> list[str]:
    """Split at line feeds only: `splitlines` also splits at characters that git leaves inside a line."""
    if not text:
        return []
    if "\r" in text:  # one character is found far sooner than two
        text = text.replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n")
