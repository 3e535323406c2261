"""A line without its layout, and its checksum. The recall hook imports this, so it must load quickly."""

import sys

# `hashlib` loads OpenSSL, which takes a tenth of the hook's time. A few builds of Python have nothing else.
try:
    if sys.version_info >= (3, 12):
        from _sha2 import sha256
    else:
        from _sha256 import sha256  # type: ignore[import-not-found]
except ImportError:
    from hashlib import sha256

# What formatters add, drop or exchange: white space, quotes, trailing commas, semicolons and brackets.
_LAYOUT = b" \t\r\f\v'\"`,;()"
_CHECKSUM_DIGITS = 6


def without_layout(text: str) -> list[str]:
    """Split text into lines, each without what a formatter might change."""
    # As bytes, since one character beyond ASCII makes `str.translate` thirty times slower.
    encoded = text.replace("\ufeff", "").encode(errors="surrogatepass")
    return encoded.translate(None, _LAYOUT).decode(errors="surrogatepass").split("\n")


def line_without_layout(line: str) -> str:
    return without_layout(line)[0]


def checksum_of(line: str) -> str:
    """Give a line's checksum, which formatting does not change."""
    return _checksum(line_without_layout(line))


def checksums_of_lines(text: str) -> list[str]:
    return list(map(_checksum, without_layout(text)))


def _checksum(bare_line: str) -> str:
    digits: str = sha256(bare_line.encode()).hexdigest()
    return digits[:_CHECKSUM_DIGITS]
