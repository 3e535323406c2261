"""Which edit wrote each of some lines that are in a file now."""

from collections.abc import Mapping, Sequence
from itertools import chain

from cursor_chat_history.store.links import FileAction
from cursor_chat_history.store.text import is_distinctive, without_layout


def writers_of(lines: Mapping[int, str], edits: Sequence[FileAction]) -> dict[int, FileAction | None]:
    """Give the writer of each of some neighbouring lines, by its number. The edits come newest first."""
    edits = [edit.seen_against("\n".join(lines.values())) for edit in edits]
    bare = {number: without_layout(text)[0] for number, text in lines.items()}
    distinctive = {number: _writer(bare[number], edits) for number in lines if is_distinctive(lines[number])}
    writers = dict(distinctive)
    # A line that anybody might write goes to the edit of a distinctive line nearby, if that has it too.
    for number in bare.keys() - distinctive.keys():
        nearest = sorted(distinctive, key=lambda other: (abs(other - number), other))[:2]
        likely = [distinctive[other] for other in nearest]
        if not distinctive and bare[number]:  # then only an edit that was as slight can be meant
            likely = [edit for edit in edits if not edit.lines.added.distinctive]
        writers[number] = next(
            (edit for edit in likely if edit and bare[number] in edit.lines.added.joined), None
        )
    return writers


def _writer(line: str, edits: Sequence[FileAction]) -> FileAction | None:
    exact = (edit for edit in edits if line in edit.lines.added.all)
    rewrapped = (edit for edit in edits if edit.lines.added.holds_rewrapped(line))
    in_part = (edit for edit in edits if edit.lines.changed_words_in(line))
    return next(chain(exact, rewrapped, in_part), None)
