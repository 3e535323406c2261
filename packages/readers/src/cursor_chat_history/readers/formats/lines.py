"""Text as the lines that git sees."""


def lines_of(text: str) -> list[str]:
    """Split at line feeds only: `splitlines` also splits at characters that git leaves inside a line."""
    if not text:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
