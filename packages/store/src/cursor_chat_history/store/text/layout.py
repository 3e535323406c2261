"""A line without its layout, and its checksum. The recall hook imports this, so it must stay quick to."""

from hashlib import sha256

# What formatters add, drop or exchange: white space, quotes, trailing commas, semicolons and brackets.
_LAYOUT = b" \t\r\f\v'\"`,;()"
_CHECKSUM_DIGITS = 6


def without_layout(text: str) -> list[str]:
    """Split text into lines, each without what a formatter might change."""
    # As bytes, since one character beyond ASCII makes `str.translate` thirty times slower.
    encoded = text.replace("\ufeff", "").encode(errors="surrogatepass")
    return encoded.translate(None, _LAYOUT).decode(errors="surrogatepass").split("\n")


def checksum_of(line: str) -> str:
    return _checksum(without_layout(line)[0])


def checksums_of_lines(text: str) -> list[str]:
    return list(map(_checksum, without_layout(text)))


def _checksum(bare_line: str) -> str:
    return sha256(bare_line.encode()).hexdigest()[:_CHECKSUM_DIGITS]
