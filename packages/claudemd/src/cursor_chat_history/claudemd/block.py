"""Putting our block into a file and taking it out. Bytes are never decoded, so every other one survives."""

# MERGED claudemd.blocks.splicing: Putting our block into a file and taking it out. Bytes are never decoded, so every other one survives.
# MERGED claudemd.blocks.parsing: Reading the rows that a block already has. They may be a teammate's, so none is passed over.
# MERGED claudemd.blocks.rendering: The text between the tags.
# MERGED claudemd.blocks.rows: A timeline's row, and how it is recognised after it has been written to a file.

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.claudemd.marks import CLOSING_TAG, OPENING_TAG
from cursor_chat_history.store.words import printable
from cursor_chat_history.store.write.observations import observation_digest

_OPENING = OPENING_TAG.encode()
_CLOSING = CLOSING_TAG.encode()
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_FENCE = re.compile(rb"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)(.*)")

_DAY = re.compile(r"#+ (\d{4}-\d\d-\d\d)")
# A formatter may have padded the cells.
_ROW = re.compile(r"\| *(\d\d?):(\d\d) ?([ap])m *\|([^|]*)\|(.*)\|", re.IGNORECASE)
_TABLE_HEAD = re.compile(r"\| *Time *\|.*|[|:\- ]+")

# A client that cuts a character above U+FFFF in half can fail every later request.
_ASTRAL = re.compile("[\U00010000-\U0010ffff\ufe0f\u200d]")
# `@path` imports a file, `<` can close our tag or open a comment, `|` ends a cell, and the rest is Markdown.
_ENTITIES = str.maketrans({"@": "&#64;", "<": "&lt;", "|": "&#124;", "`": "'", "\\": "&#92;"})
_OPENS_A_LINK = re.compile(r"\[(?=.*\][(\[:])")


class UnclearFileError(Exception):
    """We cannot tell which part of the file is ours, so it is left alone."""


def with_block(content: bytes, lines: Sequence[str]) -> bytes:
    newline = b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") and b"\n" in content else b"\n"
    block = newline.join([_OPENING, *(line.encode(errors="surrogateescape") for line in lines), _CLOSING])
    span, ends_in_fence = _find_block(content)
    if span:
        return content[: span[0]] + block + content[span[1] :]
    if ends_in_fence:
        raise UnclearFileError("it ends inside a code fence")
    # The file ends as it did before, which tells `without_block` how much was added.
    if content in (b"", BOM_UTF8):
        return content + block + newline
    if content.endswith(b"\n"):
        return content + newline + block + newline
    if content.endswith(b"\r") and b"\n" not in content:
        newline = b"\r\n"
    return content + newline * 2 + newline.join(block.splitlines())


def without_block(content: bytes) -> bytes:
    span, _ = _find_block(content)
    if not span:
        return content
    before = content[: span[0]]
    after = content[span[1] :]
    newline = b"\r\n" if content[span[0] :].startswith(_OPENING + b"\r\n") else b"\n"
    if not after:
        return before.removesuffix(newline * 2)
    after = after.removeprefix(b"\r").removeprefix(b"\n")
    if not after and before.endswith(b"\n" + newline):
        return before.removesuffix(newline)
    return before + after


def block_of(content: bytes) -> bytes:
    """With its tags. Empty if the file has none."""
    span, _ = _find_block(content)
    return content[span[0] : span[1]] if span else b""


def _find_block(content: bytes) -> tuple[tuple[int, int] | None, bool]:
    """From the opening tag to the end of the closing one. Tags count only as whole lines outside fences."""
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise UnclearFileError("it is not UTF-8")
    tags: list[tuple[bytes, int]] = []
    fence = b""
    for line in _LINE.finditer(content, len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0):
        text = line[0].rstrip()
        marks = _FENCE.match(text)
        if marks and not fence:
            fence = marks[1]
        elif marks and marks[1].startswith(fence) and not marks[2]:
            fence = b""
        elif not fence and text in (_OPENING, _CLOSING):
            tags.append((text, line.start()))
    if not tags:
        return None, bool(fence)
    if [tag for tag, _ in tags] != [_OPENING, _CLOSING]:
        raise UnclearFileError("its tags are not one opening and one closing tag")
    start = tags[0][1]
    end = tags[1][1] + len(_CLOSING)
    if content.count(b"\n<<<<<<< ", start, end) != content.count(b"\n>>>>>>> ", start, end):
        raise UnclearFileError("a merge conflict reaches across a tag")
    return (start, end), bool(fence)


class Row(NamedTuple):
    local_time: str
    """`YYYY-MM-DD HH:MM`."""
    type: str
    title: str

    @property
    def digest(self) -> str:
        return observation_digest(self.local_time, self.title)

    @property
    def is_about_reading(self) -> bool:
        return self.type in ("discovery", "decision")


class Block(NamedTuple):
    rows: list[Row]
    """Their titles are as they were written."""
    has_conflict: bool


def read_block(content: bytes) -> Block:
    """Of a merge conflict, the rows of both sides."""
    lines = [line.strip() for line in block_of(content).decode(errors="surrogateescape").split("\n")]
    has_conflict = any(line.startswith("<<<<<<<") for line in lines)
    rows = [*_parse_rows(_conflict_side(lines, "<")), *_parse_rows(_conflict_side(lines, "="))]
    return Block(list(dict.fromkeys(rows)), has_conflict)


def _conflict_side(lines: list[str], opening: str) -> Iterator[str]:
    """The block as one branch had it. A day's heading can be on one side and its rows below the conflict."""
    section = ">"
    for line in lines:
        if line[:7] in ("<<<<<<<", "|||||||", "=======", ">>>>>>>"):
            section = line[0]
        elif section in (opening, ">"):
            yield line


def _parse_rows(lines: Iterable[str]) -> Iterator[Row]:
    day = None
    for line in lines:
        heading = _DAY.fullmatch(line)
        row = _ROW.fullmatch(line)
        if heading:
            day = heading[1]
        elif row and day:
            hour = int(row[1]) % 12 + (12 if row[3].lower() == "p" else 0)
            yield Row(f"{day} {hour:02}:{row[2]}", row[4].strip(), row[5].strip())
        elif line.startswith("|") and not _TABLE_HEAD.fullmatch(line):
            raise UnclearFileError("its block has rows in a form that we do not know")


def as_written(row: Row) -> Row:
    """With its title made into one harmless cell."""
    title = _ASTRAL.sub("", printable(" ".join(row.title.split())))
    title = _OPENS_A_LINK.sub("&#91;", title.translate(_ENTITIES))
    return row._replace(title=" ".join(title.split()))


def render(rows: Sequence[Row]) -> list[str]:
    """The rows must be as they are to be written, the newest first."""
    lines = [
        "# Recent Activity",
        "",
        "<!-- This section is auto-generated by cursor-chat-history-mcp. Edit content outside the tags. -->",
        "",
    ]
    for day, of_day in groupby(rows, lambda row: row.local_time[:10]):
        lines += [f"### {day}", "", "| Time | Type | Title |", "|------|------|-------|"]
        lines += [f"| {_clock_time(row.local_time)} | {row.type} | {row.title} |" for row in of_day]
        lines.append("")
    return lines


def _clock_time(local_time: str) -> str:
    hour = int(local_time[11:13])
    minutes = local_time[14:16]
    return f"{hour % 12 or 12}:{minutes}{'am' if hour < 12 else 'pm'}"
