"""Reading the rows that a block already has. They may be a teammate's, so none is passed over."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cursor_chat_history.claudemd.blocks.rows import Row
from cursor_chat_history.claudemd.blocks.splicing import UnclearFileError, block_of

_DAY = re.compile(r"#+ (\d{4}-\d\d-\d\d)")
# A formatter may have padded the cells.
_ROW = re.compile(r"\| *(\d\d?):(\d\d) ?([ap])m *\|([^|]*)\|(.*)\|", re.IGNORECASE)
_TABLE_HEAD = re.compile(r"\| *Time *\|.*|[|:\- ]+")


class Block(NamedTuple):
    rows: list[Row]
    """Their titles are as they were written."""
    has_conflict: bool


def read_block(content: bytes) -> Block:
    """Of a merge conflict, the rows of both sides."""
    lines = [line.strip() for line in block_of(content).decode(errors="surrogateescape").split("\n")]
    has_conflict = any(line.startswith("<<<<<<<") for line in lines)
    rows = [*_rows(_side(lines, "<")), *_rows(_side(lines, "="))]
    return Block(list(dict.fromkeys(rows)), has_conflict)


def _side(lines: list[str], opening: str) -> Iterator[str]:
    """The block as one branch had it. A day's heading can be on one side and its rows below the conflict."""
    section = ">"
    for line in lines:
        if line[:7] in ("<<<<<<<", "|||||||", "=======", ">>>>>>>"):
            section = line[0]
        elif section in (opening, ">"):
            yield line


def _rows(lines: Iterable[str]) -> Iterator[Row]:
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
