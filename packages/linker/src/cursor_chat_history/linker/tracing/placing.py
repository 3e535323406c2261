"""Telling at which line of a file an edit stands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.linking.queries import LinkedLines
from cursor_chat_history.linker.tracing.checkout_files import FileLines
from cursor_chat_history.linker.tracing.line_matching import matching_line, neighbours_in_common
from cursor_chat_history.linker.tracing.whereabouts import where_rewrapped
from cursor_chat_history.store.checksums import line_without_layout, without_layout
from cursor_chat_history.store.code_lines import as_source, is_distinctive
from cursor_chat_history.store.hunks import Hunk
from cursor_chat_history.store.read.edits import FileAction

_MOST_PLACES = 300
"""A line that stands more often than this only goes on with a run, and begins none."""
_NEAR = 6
_OPPOSITE_MARKS = {"+": "-", "-": "+", " ": " "}


class _Run(NamedTuple):
    """Lines that follow one another both in an edit and in a file, apart from blank ones."""

    length: int
    first: int
    """The number of its first line in the file."""
    first_telling: int | None
    """That of the first which is more than what anybody writes."""


class _Row(NamedTuple):
    """A line that a hunk left in its file, other than a blank one."""

    bare: str
    is_telling: bool
    is_added: bool
    borders_change: bool


def place_of_hunks(hunks: Iterable[Hunk], file: FileLines) -> int | None:
    """Give the line at which one of an edit's hunks stands among its context, if one place fits it best.

    For a hunk that only removed lines, that is the line which now stands where they were.
    """
    fits = []
    for hunk in hunks:
        rows = _rows_of_hunk(hunk, file.path)
        added = [index for index, row in enumerate(rows) if row.is_added]
        telling = [index for index in added if rows[index].is_telling]
        fit = _best_fit(rows, telling or added or _borders(rows), file)
        if fit:
            fits.append((bool(telling), bool(added), _start_of_block(rows, fit, file)))
    best = max(fits, key=lambda fit: fit[:2], default=None)
    return best[2] if best else None


def place_of_context(hunks: Iterable[Hunk], file: FileLines) -> int | None:
    """Give a line that stood right beside an edit, for one whose own lines cannot be recognised."""
    every_rows = (_rows_of_hunk(hunk, file.path) for hunk in hunks)
    return next(filter(None, (_best_fit(rows, _borders(rows), file) for rows in every_rows)), None)


def place_since(hunks: Iterable[Hunk], older: FileLines, file: FileLines) -> int | None:
    """Find an edit in a version that had it, and follow its place to now. None if all there has changed."""
    number = place_of_hunks(hunks, older)
    then, now = older.version.texts, file.version.texts
    matched = matching_line(then, number, now) if number else None
    return (
        matched.number
        if number and matched and neighbours_in_common(then, number, now, matched.number)
        else None
    )


def lines_near(hunks: Iterable[Hunk], file: FileLines, numbers: Iterable[int]) -> dict[int, int]:
    """Count the distinctive lines of some hunks that stand around each of a file's lines, in any order."""
    own = {row.bare for hunk in hunks for row in _rows_of_hunk(hunk, file.path) if row.is_telling}
    return {
        number: len(own.intersection(file.bare[max(0, number - 1 - _NEAR) : number + _NEAR]))
        for number in numbers
    }


def has_singular_line_near(hunks: Iterable[Hunk], file: FileLines, number: int) -> bool:
    """Tell whether a distinctive line of some hunks stands near a file's line, and nowhere else in it."""
    rows = (row for hunk in hunks for row in _rows_of_hunk(hunk, file.path) if row.is_telling)
    places = (file.numbers.get(row.bare, []) for row in rows)
    return any(len(numbers) == 1 and abs(numbers[0] - number) <= _NEAR for numbers in places)


def undoing(hunks: Iterable[Hunk]) -> list[Hunk]:
    """Turn hunks round, so that they can be found in the version before their edit."""
    return [[_OPPOSITE_MARKS[line[0]] + line[1:] for line in hunk] for hunk in hunks]


def place_of_block(edit: FileAction, file: FileLines) -> int | None:
    """Give the line at which all of an edit's lines stand together, if they do so just once.

    Of blocks that differ only in their layout, the one with the edit's counts. Mere brackets are no block.
    """
    texts = [text for _, text in _rows_of(edit)]
    if not "".join(texts).strip("{}[](),; \t"):
        return None
    firsts = [run.first for run in _runs(edit, file) if run.length == len(texts)]
    for trimmed in (str.strip, str.rstrip):
        if len(firsts) > 1:
            wanted = list(map(trimmed, texts))
            firsts = [
                first for first in firsts if list(map(trimmed, _block(file, first, len(texts)))) == wanted
            ]
    return firsts[0] if len(firsts) == 1 else None


def place_of_remains(edit: FileAction, file: FileLines, linked: Iterable[LinkedLines]) -> int | None:
    """Give the line at which the most of an edit stands, in any form. `linked` are its lines as committed.

    One of its lines may stand in other places too, but seldom with the same neighbours.
    """
    runs = (run for run in _runs(edit, file) if run.first_telling)
    longest = max(runs, key=lambda run: (run.length, -run.first), default=None)
    if longest:
        return longest.first_telling
    checksums = (checksum for lines in linked for checksum in (*lines.checksums, *lines.adjusted))
    numbers = file.numbers_of(checksums)
    return min(numbers or where_rewrapped(edit.lines.added.distinctive, file), default=None)


def _rows_of_hunk(hunk: Hunk, path: str) -> list[_Row]:
    kept = [line for line in hunk if line[0] != " " or line.strip()]
    rows = []
    for index, line in enumerate(kept):
        text = as_source(path, line[1:])
        bare = line_without_layout(text)
        if line[0] != "-" and bare:
            borders_change = any(other[0] != " " for other in kept[max(index - 1, 0) : index + 2])
            rows.append(_Row(bare, is_distinctive(text), line[0] == "+", line[0] == " " and borders_change))
    return rows


def _borders(rows: Sequence[_Row]) -> list[int]:
    """Give the indexes of the lines beside a hunk's changes, beginning with the one after the first."""
    indexes = [index for index, row in enumerate(rows) if row.borders_change]
    return [*indexes[1:], *indexes[:1]]


def _best_fit(rows: Sequence[_Row], anchors: Sequence[int], file: FileLines) -> int | None:
    """Lay some rows over a file where most of them agree with it, and give the first anchor's line there.

    `anchors` are indexes of rows, and one of them must agree. None if two places fit equally well, or if
    only some rows agree and those are the file's boilerplate.
    """
    agreeing: dict[int, dict[int, int]] = defaultdict(dict)  # by the offset, each row's line in the file
    for index, row in enumerate(rows):
        numbers = file.numbers.get(row.bare, [])
        for number in numbers if len(numbers) <= _MOST_PLACES else ():
            agreeing[file.ranks[number - 1] - index][index] = number
    # One line alone may stand there by chance.
    needed = 2 if sum(row.is_telling for row in rows) > 1 else 1
    ranked = []
    for lines in agreeing.values():
        anchor = next((index for index in anchors if index in lines), None)
        telling = sum(rows[index].is_telling for index in lines)
        if anchor is not None and telling >= needed:
            is_singular = any(len(file.numbers[rows[index].bare]) == 1 for index in lines)
            ranked.append(((telling, len(lines)), lines[anchor], is_singular or len(lines) == len(rows)))
    ranked.sort(reverse=True)
    is_tied = len(ranked) > 1 and ranked[0][0] == ranked[1][0]
    return ranked[0][1] if ranked and ranked[0][2] and not is_tied else None


def _start_of_block(rows: Sequence[_Row], number: int, file: FileLines) -> int:
    """Go up from a line of some added rows to the first that is left, past later changes among them."""
    reach = 2 * sum(row.is_added for row in rows)
    for row in rows:
        numbers = file.numbers.get(row.bare, []) if row.is_added and row.is_telling else []
        if len(numbers) == 1 and number - reach <= numbers[0] <= number:
            return numbers[0]
    return number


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
            run = open_runs.get(number, _Run(0, number, None))
            first_telling = run.first_telling or (number if is_telling else None)
            longer[_next_not_blank(file, number)] = _Run(run.length + 1, run.first, first_telling)
        open_runs = longer
        yield from open_runs.values()


def _rows_of(edit: FileAction) -> list[tuple[str, str]]:
    """List an edit's lines, other than blank ones, each without its layout and with it."""
    text = edit.lines.added.text
    return [row for row in zip(without_layout(text), text.split("\n"), strict=True) if row[0]]


def _block(file: FileLines, first: int, length: int) -> Iterator[str]:
    """Give so many lines of a file, other than blank ones."""
    rows = zip(file.bare[first - 1 :], file.source.split("\n")[first - 1 :], strict=True)
    return islice((text for bare, text in rows if bare), length)


def _next_not_blank(file: FileLines, number: int) -> int:
    while number < len(file.bare) and not file.bare[number]:
        number += 1
    return number + 1
