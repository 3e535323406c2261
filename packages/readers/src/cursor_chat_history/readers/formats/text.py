"""Picking text out of what agents write: JavaScript's string literals, and tagged blocks.

The JavaScript is never run. Agents wrap what a person typed, and what they add to it, in tags.
"""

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


def inside(text: str, tag: str) -> str | None:
    """What is between the first opening `tag` and the last closing one."""
    _, opened, rest = text.partition(f"<{tag}>")
    if not opened:
        return None
    closing = f"</{tag}>"
    content = rest.rpartition(closing)[0] or rest.removesuffix(closing)
    return content.strip()


def without(text: str, *tags: str) -> str:
    """Remove each of `tags` with what it holds. One that is never closed stays."""
    for tag in tags:
        text = _without_tag(text, f"<{tag}>", f"</{tag}>")
    return text.strip()


def _without_tag(text: str, opening: str, closing: str) -> str:
    first, *pieces = text.split(opening)
    kept = [first]
    for piece in pieces:
        if closing in piece:
            kept.append(piece.partition(closing)[2])
        else:
            kept.append(opening + piece)
    return "".join(kept)
