"""Cutting an edit into the small blocks of lines for which reasons are sought."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import groupby

from cursor_chat_history.linker.file_kinds import is_comment, is_prose, is_test
from cursor_chat_history.linker.linking.evidence import is_import
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store.checksums import line_without_layout, without_layout
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.sqlite import Database

_LINES_A_BLOCK = 4
_MOST_BLOCKS = 2
_LONGEST_GAP = 4
_LINES_AROUND = 5
_LINES_TO_A_COMMENT = 10
_CLEARLY_MORE_TERMS = 2
_ANY_COMMENT = lazy_regex(r'(?<![^\s{])(?:(?://|# |-- ).*|(?s:/\*\*?\s.*?\*/|<!--.*?-->|""".*?"""))')
_ITEM_OF_IMPORTS = lazy_regex(r'\s+(?:\w+ )?"[\w./-]+"\s*')  # as in Go


class Text:
    """The lines of a file or of an edit, in which others can be found whatever their layout."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, line in enumerate(without_layout("\n".join(lines))):
            self._positions[line].append(position)

    def __contains__(self, name: str) -> bool:
        return any(name in line for line in self._lines)

    def positions(self, line: str) -> list[int]:
        return self._positions.get(line_without_layout(line), [])

    def around(self, block: Sequence[str]) -> tuple[str, ...]:
        """Give the other lines that are near a block."""
        found = [position for line in block for position in self.positions(line)[:1]]
        near = self._lines[max(0, found[0] - _LINES_AROUND) : found[-1] + _LINES_AROUND + 1] if found else ()
        return tuple(line for line in near if line not in block)

    def terms_of_comments_near(self, block: Sequence[str]) -> frozenset[str]:
        found = [position for line in block for position in self.positions(line)[:1]]
        span = range(found[0] - _LINES_TO_A_COMMENT, found[-1] + _LINES_AROUND + 1) if found else ()
        return terms_of("\n".join(self.comments[position] for position in span if position in self.comments))

    def is_inside_comment(self, line: str) -> bool:
        """Tell whether a line is one of a long comment's, which need have no mark of their own."""
        return line.strip().removesuffix("}") in self._lines_of_comments  # JSX puts a comment in braces

    @cached_property
    def comments(self) -> dict[int, str]:
        return comments_in("\n".join(self._lines))

    @cached_property
    def _lines_of_comments(self) -> set[str]:
        return {line.strip() for comment in self.comments.values() for line in comment.split("\n")}


def comments_in(text: str) -> dict[int, str]:
    """Give each comment, with those on the lines that follow it, by the position of its last line."""
    comments: dict[int, str] = {}
    position = offset = 0
    for comment in _ANY_COMMENT.finditer(text):
        position += text.count("\n", offset, comment.end())
        offset = comment.end()
        comments[position] = f"{comments.pop(position - 1, '')}\n{comment[0]}"
    return comments


class Blocks:
    """The blocks of one edit, which is given once for each commit that took it."""

    def __init__(self, edits: Sequence[Subject], file: Text) -> None:
        self._edits = edits
        edit = edits[0]
        is_in_file = sum(bool(file.positions(line)) for line in edit.lines) * 2 > len(edit.lines)
        self._text = file if is_in_file else Text(edit.added.split("\n"))
        self._small = _small_blocks(edit, self._text)

    def to_explain(self, store: Database) -> list[Subject]:
        """List the blocks for which reasons are sought.

        Lines for which a model made the same choice are one block. The ranker gets a few blocks of the code
        that no model was asked about, spread evenly over the edit.
        """
        asked = next((edit for edit in self._edits if stored_choice(store, edit) is not None), None)
        edit = asked or self._edits[0]

        @cache
        def choice_for(line: str) -> tuple[str, ...] | None:
            choice = stored_choice(store, edit._replace(lines=(line,)))
            return None if choice is None else tuple(choice)

        runs = groupby(edit.lines, choice_for) if asked else ()
        blocks = [tuple(lines) for choice, lines in runs if choice]
        for lines in self._small[:: math.ceil(len(self._small) / _MOST_BLOCKS) or 1]:
            blocks.append(tuple(line for line in lines if choice_for(line) is None))
        return [edit._replace(lines=block, around=self._text.around(block)) for block in blocks if block]

    def closest(self, quote: str, block: Subject) -> Subject:
        """Give the block that a quote was found for, unless another has clearly more of its words."""
        terms = terms_of(quote)

        def shared(lines: Sequence[str]) -> int:
            return len(terms & terms_of("\n".join(lines)))

        best = max(self._small, key=shared, default=block.lines)
        if shared(best) < shared(block.lines) + _CLEARLY_MORE_TERMS:
            return block
        return block._replace(lines=tuple(best), around=self._text.around(best))


def _small_blocks(edit: Subject, text: Text) -> list[list[str]]:
    """Group the lines of code that stand together. One that the text has twice marks no place."""
    if is_test(edit.path):  # the cause of its change is mostly just that the code has changed
        return []
    lines = [line for line in edit.lines if is_code(edit.path, line) and not text.is_inside_comment(line)]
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
    return not (is_prose(path) or is_comment(line))


def written_by(edit: FileAction) -> list[str]:
    """List an edit's new lines that could have a reason of their own: no import, and no mere bracket."""
    added = edit.lines.added
    bare = {line: line_without_layout(line) for line in added.text.split("\n")}
    new = (line for line in bare if bare[line] in added.distinctive)
    return [line for line in new if not (is_import(bare[line]) or _ITEM_OF_IMPORTS.fullmatch(line))]
