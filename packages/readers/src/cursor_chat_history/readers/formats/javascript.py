"""String literals in JavaScript that an agent wrote. The code is never run."""

import re

STRING = (
    r"""(?:(?<!\\)(?:"(?:[^"\\\n]++|\\[\s\S])*+"|'(?:[^'\\\n]++|\\[\s\S])*+'|`(?:[^`\\]++|\\[\s\S])*+`))"""
)
"""A pattern for one literal, with its quotes. Passing over escaped quotes keeps a search linear."""

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{")


def string_value(literal: str) -> str | None:
    """Give the text that a literal spells, or None for a template that is filled in as it runs."""
    if literal.startswith("`") and _PLACEHOLDER.search(literal):
        return None
    text = _ESCAPE.sub(_unescaped, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins an emoji's halves


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    if code:
        return chr(int(code, 16))
    return _ESCAPED.get(escape[3], escape[3])
