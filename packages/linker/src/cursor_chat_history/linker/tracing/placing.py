"""Telling at which line of a file an edit stands."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cursor_chat_history.linker.linking.queries import LinkedLines
from cursor_chat_history.linker.tracing.checkout_files import FileLines
from cursor_chat_history.linker.tracing.whereabouts import where_rewrapped
from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.code_lines import is_distinctive
from cursor_chat_history.store.read.edits import FileAction

_MOST_PLACES = 300
"""A line that stands more often than this only goes on with a run, and begins none."""


class _Run(NamedTuple):
    """Lines that follow one another both in an edit and in a file, apart from blank ones."""

    length: int
    first: int
    """The number of its first line in the file."""
    is_telling: bool
    """One of its lines is more than what anybody writes."""


def place_of_block(edit: FileAction, file: FileLines) -> int | None:
    """Give the line at which all of an edit's lines stand together, if they do so just once."""
    length = len(_rows_of(edit))
    whole = [run for run in _runs(edit, file) if run.length == length]
    return whole[0].first if len(whole) == 1 else None


def place_of_remains(edit: FileAction, file: FileLines, linked: Iterable[LinkedLines]) -> int | None:
    """Give the line at which the most of an edit stands, in any form. `linked` are its lines as committed.

    One of its lines may stand in other places too, but seldom with the same neighbours.
    """
    runs = (run for run in _runs(edit, file) if run.is_telling)
    longest = max(runs, key=lambda run: (run.length, -run.first), default=None)
    if longest:
        return longest.first
    checksums = (checksum for lines in linked for checksum in (*lines.checksums, *lines.adjusted))
    numbers = [number for checksum in checksums for number in file.numbers_by_checksum.get(checksum, ())]
    return min(numbers or where_rewrapped(edit.lines.added.distinctive, file), default=None)


def _runs(edit: FileAction, file: FileLines) -> Iterator[_Run]:
    """Give each run, once at every length that it reaches."""
    open_runs: dict[int, _Run] = {}  # by the number of the file's line that would come next
    for line, text in _rows_of(edit):
        is_telling = is_distinctive(text)
        numbers = file.numbers.get(line, [])
        if len(numbers) > _MOST_PLACES:
            numbers = [number for number in open_runs if file.bare[number - 1 : number] == [line]]
        longer = {}
        for number in numbers:
            run = open_runs.get(number, _Run(0, number, is_telling=False))
            longer[_next_not_blank(file, number)] = _Run(
                run.length + 1, run.first, run.is_telling or is_telling
            )
        open_runs = longer
        yield from open_runs.values()


def _rows_of(edit: FileAction) -> list[tuple[str, str]]:
    """List an edit's lines, other than blank ones, each without its layout and with it."""
    text = edit.lines.added.text
    return [row for row in zip(without_layout(text), text.split("\n"), strict=True) if row[0]]


def _next_not_blank(file: FileLines, number: int) -> int:
    while number < len(file.bare) and not file.bare[number]:
        number += 1
    return number + 1
