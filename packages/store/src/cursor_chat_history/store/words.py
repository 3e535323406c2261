"""Text: its words as search sees them, safe and short forms of it, and its fenced code in Markdown."""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do
    does doing don for from had has have he her here him his how i if in into is it its just let me more my no
    not now of on once only or our out over please s she should so some such t than that the their them then
    there these they this those to too up us very was we were what when where which while who whom why will
    with would you your""".split()  # noqa: SIM905
)

_UNSPACED = re.compile(
    "([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff])"
)
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_SHAPE_OF = bytes.maketrans(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode(),
    b"A" * 26 + b"a" * 26 + b"0" * 10,
)
_HUMP_TO_NAME_END = re.compile(rb"A(?:(?<=[a0].)|(?<=A.)(?=aa))[Aa0]*+")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;?]{0,40}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_LONGEST_NAME = 80

LEFT_OUT = "characters left out …]"
"""The end of the note that `without_middle` leaves."""

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_LONGEST_LANGUAGE = 30


class FencedBlock(NamedTuple):
    """A block of fenced code."""

    start_line: int
    end_line: int
    """The block's extent, fences included, counted from 0. The end is the line after it."""
    label: str
    code: str

    @property
    def language(self) -> str:
        """The language as the label spells it, such as `py`."""
        word = next(iter(self.label.split()), "text").lower()
        if ":" in word:  # a label may name a file, as in `12:30:src/app.py`
            word = PurePosixPath(word).suffix[1:] or "text"
        return word[:_LONGEST_LANGUAGE]


def split_names(text: str) -> str:
    """Split `parseHTTPHeader` into `parse HTTP Header`, and scripts with no spaces into single characters."""
    return _UNSPACED.sub(r" \1 ", _HUMP.sub(r" \g<0>", text))


def extra_terms(text: str) -> str | None:
    """Give what the index must hold besides `text` itself for parts of its words to be found."""
    if not text.isascii() and _UNSPACED.search(text):
        return split_names(text)
    # A pattern runs through a text many times faster when it waits for one character than for one of many.
    shapes = text.encode("ascii", "replace").translate(_SHAPE_OF)
    names: dict[str, None] = {}
    position = 0
    while hump := _HUMP_TO_NAME_END.search(shapes, position):
        start = hump.start()
        while start > position and text[start - 1].isalnum():
            start -= 1
        position = hump.end()
        if position - start <= _LONGEST_NAME:  # anything longer is encoded data
            names[text[start:position]] = None
    return " ".join(map(_split_at_humps, names)) or None


def folded(text: str) -> str:
    """Remove case and accents."""
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text.lower()))


def storable(text: str) -> str:
    """Make text fit for SQLite: with no NUL and no half of a surrogate pair."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.replace("\0", " ")


def printable(text: str) -> str:
    """Remove what a terminal would act on: escape sequences, control codes and changes of direction."""
    if "\r" in text:  # text that is pasted into a terminal has these alone between its lines
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNPRINTABLE.sub("", text)


def shortened(text: str, limit: int) -> str:
    """Put text on one line of at most `limit` characters. Redact first: a cut secret is not recognised."""
    line = " ".join(text.split(maxsplit=limit)[:limit])
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def without_middle(text: str, limit: int) -> str:
    """Keep `limit` characters from the two ends of a text, and say how many were left out."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[… {len(text) - limit} {LEFT_OUT}\n{text[-limit // 2 :]}"


def counted(count: int, noun: str) -> str:
    """Give a number with its noun, such as `1 file` or `2 replies`."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def find_blocks(text: str) -> list[FencedBlock]:
    """Find the fenced code in Markdown."""
    if "`" not in text and "~" not in text:
        return []
    marks = [text.find(fence) for fence in ("```", "~~~") if fence in text]
    if not marks:
        return []

    # The parser is slow, and whole paragraphs before the first fence have no bearing on it.
    prose = text[: text.rfind("\n\n", 0, min(marks)) + 1]
    skipped = prose.count("\n") + prose.count("\r") - prose.count("\r\n")
    return [
        FencedBlock(skipped + token.map[0], skipped + token.map[1], token.info.strip(), token.content)
        for token in _parser().parse(text[len(prose) :])
        if token.type == "fence" and token.map
    ]


def prose_and_blocks(text: str) -> Iterator[str | FencedBlock]:
    """Split text into its prose and its blocks, in order."""
    blocks = find_blocks(text)
    lines = _AFTER_LINE_END.split(text) if blocks else [text]
    reached = 0
    for block in blocks:
        yield "".join(lines[reached : block.start_line])
        yield block
        reached = block.end_line
    yield "".join(lines[reached:])


def code_of(text: str) -> str:
    """Give a text's fenced code alone."""
    return "".join(block.code for block in find_blocks(text))


def prose_of(text: str) -> str:
    """Give a text without its fenced code."""
    return "".join(part for part in prose_and_blocks(text) if isinstance(part, str))


@lru_cache(maxsize=4096)
def _split_at_humps(name: str) -> str:
    return _HUMP.sub(r" \g<0>", name)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # With no other rule, a fence counts however far it is indented, as people mean it in a chat.
    return MarkdownIt("zero").enable("fence").disable(["inline", "text_join"])
