"""Finding private passages: what the user put between `<private>` and `</private>`."""

import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

from cursor_chat_history.store.marks import Span
from cursor_chat_history.store.patterns import lazy_regex

LoneTag: TypeAlias = Literal["hides the rest", "hides its side", "hides nothing"]
"""What a tag with no partner means. A person may forget to close one, and a part of a file may show only
one of the two, but Apple's logs print `<private>` alone."""

TAG_ENDINGS = ("rivate>", "RIVATE>")
"""Few texts have one of these, and they are found far sooner than the tags in any letter case."""

TAG_HINT = "private>"
_TAG = lazy_regex(r"<(/?)private>")
_CLOSES = lazy_regex(r"</private>(?!`)", re.IGNORECASE)
# A tool may put the line's number before it, with an arrow that has become `?`.
_OPENS_ON_ITS_OWN_LINE = lazy_regex(r"^[\d \t?|:]{0,20}+<private>[ \t\r]*+$", re.MULTILINE)


def has_private_passage(text: str) -> bool:
    """Tell whether a file, or the part of one that a tool showed, has some of a private passage."""
    if ">" not in text or not any(ending in text for ending in TAG_ENDINGS):
        return False
    return bool(spans_in_file(text)) or bool(_CLOSES.search(text))


def spans_in_file(text: str) -> list[Span]:
    """Find the private passages of a whole file. One that is left open counts if its tag has its own line."""
    lowered = text.encode("ascii", "replace").lower().decode()
    lone_tag: LoneTag = "hides the rest" if _OPENS_ON_ITS_OWN_LINE.search(lowered) else "hides nothing"
    return list(private_spans(lowered, lone_tag))


def private_spans(lowered: str, lone_tag: LoneTag) -> Iterator[Span]:
    """Find the private passages of a text, with their tags. Tags may be nested."""
    if ">" not in lowered or TAG_HINT not in lowered:  # one character is found far sooner than a word
        return
    depth = 0
    start = 0
    last_close = 0
    for tag in _TAG.finditer(lowered):
        if lowered[tag.start() - 1 : tag.end() + 1] == f"`{tag[0]}`":
            continue  # the tag is being talked about
        if not tag[1]:
            if not depth:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            last_close = tag.end()
            if not depth:
                yield start, last_close
        elif lone_tag == "hides its side":
            yield 0, tag.end()
    if depth and lone_tag != "hides nothing":
        yield start, len(lowered)
    elif depth and last_close > start:
        yield start, last_close
