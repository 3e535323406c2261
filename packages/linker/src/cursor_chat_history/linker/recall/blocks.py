"""Cutting an edit into the small blocks of lines for which reasons are sought."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from cursor_chat_history.linker.linking.evidence import is_import
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store.checksums import line_without_layout
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.sqlite import Database

_LINES_A_BLOCK = 4
_MOST_BLOCKS = 3
_LINES_AROUND = 5


def blocks_of(store: Database, edits: Sequence[Subject], in_file: Sequence[str]) -> list[Subject]:
    """Cut one edit, given once for each commit that took it, into blocks.

    Lines for which a model made the same choice are one block. Of the rest, a long edit gives a few blocks,
    spread evenly over it.
    """
    asked = next((edit for edit in edits if stored_choice(store, edit) is not None), None)
    edit = asked or edits[0]

    @cache
    def choice_for(line: str) -> tuple[str, ...] | None:
        choice = stored_choice(store, edit._replace(lines=(line,)))
        return None if choice is None else tuple(choice)

    runs = groupby(edit.lines, choice_for) if asked else ()
    blocks = [tuple(lines) for choice, lines in runs if choice]
    starts = range(0, len(edit.lines), _LINES_A_BLOCK)
    for start in starts[:: math.ceil(len(starts) / _MOST_BLOCKS) or 1]:
        lines = edit.lines[start : start + _LINES_A_BLOCK]
        blocks.append(tuple(line for line in lines if choice_for(line) is None))
    as_written = edit.added.split("\n")
    return [
        edit._replace(lines=block, around=_around(block, in_file) or _around(block, as_written))
        for block in blocks
        if block
    ]


def _around(block: Sequence[str], text: Sequence[str]) -> tuple[str, ...]:
    """Give the lines of a text that are near a block, or none if the text does not have it."""
    if not all(line in text for line in block):
        return ()
    middle = text.index(max(block, key=len))
    near = text[max(0, middle - _LINES_AROUND) : middle + _LINES_AROUND + 1]
    return tuple(line for line in near if line not in block)


def written_by(edit: FileAction) -> list[str]:
    """List an edit's new lines that could have a reason of their own: no import, and no mere bracket."""
    added = edit.lines.added
    bare = {line: line_without_layout(line) for line in added.text.split("\n")}
    return [line for line in bare if bare[line] in added.distinctive and not is_import(bare[line])]
