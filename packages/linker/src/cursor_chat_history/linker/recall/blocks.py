"""Cutting an edit into the small blocks of lines for which reasons are sought."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from cursor_chat_history.linker.linking.evidence import is_import
from cursor_chat_history.linker.observations.changes import is_test
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store.checksums import line_without_layout, without_layout
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.sqlite import Database

_LINES_A_BLOCK = 4
_MOST_BLOCKS = 2
_LONGEST_GAP = 4
_LINES_AROUND = 5
_COMMENT = re.compile(r"\s*(?:(?:#|\*|--)(?:\s|$)|//|/\*|<!--|\{/\*)")
_ITEM_OF_IMPORTS = re.compile(r'\s+(?:\w+ )?"[\w./-]+"\s*')  # as in Go
_PROSE = (".md", ".mdx", ".rst", ".txt")


class Text:
    """The lines of a file or of an edit, in which others can be found whatever their layout."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, line in enumerate(without_layout("\n".join(lines))):
            self._positions[line].append(position)

    def positions(self, line: str) -> list[int]:
        return self._positions.get(line_without_layout(line), [])

    def around(self, block: Sequence[str]) -> tuple[str, ...]:
        """Give the other lines that are near a block."""
        found = [position for line in block for position in self.positions(line)[:1]]
        near = self._lines[max(0, found[0] - _LINES_AROUND) : found[-1] + _LINES_AROUND + 1] if found else ()
        return tuple(line for line in near if line not in block)


def blocks_of(store: Database, edits: Sequence[Subject], file: Text) -> list[Subject]:
    """Cut one edit, given once for each commit that took it, into blocks.

    Lines for which a model made the same choice are one block. The ranker gets a few blocks of the code that
    no model was asked about, spread evenly over the edit.
    """
    asked = next((edit for edit in edits if stored_choice(store, edit) is not None), None)
    edit = asked or edits[0]
    is_in_file = sum(bool(file.positions(line)) for line in edit.lines) * 2 > len(edit.lines)
    text = file if is_in_file else Text(edit.added.split("\n"))

    @cache
    def choice_for(line: str) -> tuple[str, ...] | None:
        choice = stored_choice(store, edit._replace(lines=(line,)))
        return None if choice is None else tuple(choice)

    runs = groupby(edit.lines, choice_for) if asked else ()
    blocks = [tuple(lines) for choice, lines in runs if choice]
    # The cause of a change to a test is mostly just that the code has changed.
    code = [] if is_test(edit.path) else [line for line in edit.lines if is_code(edit.path, line)]
    small = _small_blocks(code, text)
    for lines in small[:: math.ceil(len(small) / _MOST_BLOCKS) or 1]:
        blocks.append(tuple(line for line in lines if choice_for(line) is None))
    return [edit._replace(lines=block, around=text.around(block)) for block in blocks if block]


def _small_blocks(lines: Sequence[str], text: Text) -> list[list[str]]:
    """Group the lines that stand together. One that the text has twice is left out: it marks no place."""
    placed = sorted((text.positions(line)[0], line) for line in lines if len(text.positions(line)) == 1)
    blocks: list[list[str]] = []
    last = 0
    for position, line in placed:
        if not blocks or len(blocks[-1]) == _LINES_A_BLOCK or position - last > _LONGEST_GAP:
            blocks.append([])
        blocks[-1].append(line)
        last = position
    return blocks


def is_code(path: str, line: str) -> bool:
    """Tell whether a line is neither a comment nor a document's. Those speak for themselves."""
    return not (path.endswith(_PROSE) or _COMMENT.match(line))


def written_by(edit: FileAction) -> list[str]:
    """List an edit's new lines that could have a reason of their own: no import, and no mere bracket."""
    added = edit.lines.added
    bare = {line: line_without_layout(line) for line in added.text.split("\n")}
    new = (line for line in bare if bare[line] in added.distinctive)
    return [line for line in new if not (is_import(bare[line]) or _ITEM_OF_IMPORTS.fullmatch(line))]
