"""Telling the lines that an edit wrote from those that it only moved, rewrapped or restored.

Lines are not new if the same conversation cut them out just then, if the commit takes them out of another
file, or if an earlier commit took them out of this one.
"""

from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from cursor_chat_history.linker.linking.evidence import (
    SURE_LINES,
    WINDOW_MS,
    EarlierChange,
    FileCase,
    is_import,
)
from cursor_chat_history.linker.linking.queries import edits_between
from cursor_chat_history.store.checksums import line_without_layout, without_layout
from cursor_chat_history.store.code_lines import Lines, Side, StoredLines, is_distinctive
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation
from cursor_chat_history.store.sqlite import Database

_MOVE_MS = 15 * 60_000
"""The longest time between the two edits of a move."""
_LONGEST_IDIOM = 5
"""So many lines, such as a guard, are written alike in many places."""
_MOST_LINES_TRIED = 20
_CONVERSATIONS_KEPT = 32
_EDITS_KEPT = 4096


class MovedLines:
    """Finds the moves among one repository's edits. It remembers what it has read."""

    def __init__(self, store: Database, repository_key: int) -> None:
        self._store = store
        self._repository_key = repository_key
        self._edits_of = lru_cache(_CONVERSATIONS_KEPT)(partial(edits_of_conversation, store))
        self._cuts = lru_cache(_EDITS_KEPT)(self._find_cuts)

    def completed(
        self, diff: Lines, actions: Sequence[FileAction], elsewhere: Callable[[], Iterable[Lines]]
    ) -> tuple[list[FileAction], dict[int | None, set[str]]]:
        """Add to a file's actions the edits whose lines they moved, and give what each edit only moved.

        `diff` is the file's change, and `elsewhere` gives those of the other files.
        """
        added = diff.added
        edits = list(actions)
        if all(added.distinctive.isdisjoint(edit.lines.added.all) for edit in edits):
            return edits, {}
        older = lines_from(elsewhere(), diff) | rewrapped_by(diff)
        moved = {}
        for edit in edits:  # it grows, since lines may have been moved more than once
            moved[edit.edit_key] = set(older)
            pasted = (edit.lines.added.all & added.distinctive) - older
            if pasted and _changes_anothers_lines(edit, edits, diff):
                moved[edit.edit_key] |= rewrapped_by(edit.lines)
            for cut, lines in self._cuts(edit.conversation_key, edit.edit_key) if pasted else ():
                moved[edit.edit_key] |= lines
                if not pasted.isdisjoint(lines):
                    known = {other.edit_key for other in edits}
                    first = self.writers_in(cut.path, lines - older, min(cut.time, edit.time), edit.path)
                    edits += [other for other in first if other.edit_key not in known]
        return edits, {key: lines for key, lines in moved.items() if not lines.isdisjoint(added.all)}

    def writers_in(self, path: str, lines: set[str], until: int, moved_to: str) -> list[FileAction]:
        """List the edits that had put these lines in a file by a time, as edits of where the lines went."""
        found = []
        for edit in edits_between(self._store, self._repository_key, [path], until - WINDOW_MS, until):
            written = edit.lines.added.distinctive
            if written and len(lines & written) >= min(SURE_LINES, len(lines), len(written)):
                found.append(replace(edit, path=moved_to, added=_only(lines, edit), removed=StoredLines()))
        return found

    def _find_cuts(self, conversation_key: int, edit_key: int | None) -> list[tuple[FileAction, set[str]]]:
        """List the edits that took out what this one put in, each with those lines."""
        edits = self._edits_of(conversation_key)
        paste = next((edit for edit in edits if edit.edit_key == edit_key), None)
        if paste is None:  # a fork copied it
            return []
        near = [
            edit
            for edit in edits
            if abs(edit.time - paste.time) <= _MOVE_MS
            and edit.repository_key == paste.repository_key
            and edit is not paste
        ]
        later = [edit for edit in near if _order(edit) > _order(paste)]
        cuts = []
        for cut in (edit for edit in near if edit.removed.text):
            lines = lines_from([cut.lines], paste.lines)
            if not lines or not (_is_most(lines, cut.lines.removed) or _is_most(lines, paste.lines.added)):
                continue
            if cut not in later or _cuts_older_copy(cut, paste, lines, later):
                cuts.append((cut, lines))
        return cuts


def lines_from(sources: Iterable[Lines], change: Lines) -> set[str]:
    """Pick the lines, other than imports, that a change took from among those which others removed.

    Common lines are deleted here and written there all the time. So three must have come in a row, or two
    that are all that went. One line counts only if it is all that either change did.
    """
    found: set[str] = set()
    for source in sources:
        common = change.added.distinctive & source.removed.all
        if not common:
            continue
        old = _code_in(source.removed)
        if len(common) >= SURE_LINES:
            found.update(*(_runs_of(old) & _runs_of(_code_in(change.added))))
        if common.issuperset(old) and (len(set(old)) > 1 or _is_lifted_out(source, change)):
            found.update(old)
    return found


def rewrapped_by(change: Lines) -> set[str]:
    """Pick the lines that a change made only by breaking or joining those that it removed."""
    if not (change.added.all and change.removed.all):
        return set()
    new, old = (list(filter(None, without_layout(text))) for text in change.texts)
    starts = [*_alike_starts(new, old), *(pair[::-1] for pair in _alike_starts(old, new))]
    return {line for now, was in starts for line in _same_stretch(new, now, old, was)}


def _alike_starts(short: list[str], long: list[str]) -> Iterator[tuple[int, int]]:
    """Pair the index of a line with that of each longer one which begins with it."""
    indexes = {line: index for index, line in enumerate(long)}
    ordered = sorted(indexes)
    for index, line in enumerate(short):
        first = bisect(ordered, line)
        for other in ordered[first : first + _MOST_LINES_TRIED]:
            if not other.startswith(line):
                break
            yield index, indexes[other]


def _same_stretch(new: list[str], start: int, old: list[str], old_index: int) -> list[str]:
    """Give the new lines that read as the old ones do, from a start in each to a break in both."""
    end = start + 1
    now, was = new[start], old[old_index]
    while now != was:
        if was.startswith(now) and end < len(new):
            now += new[end]
            end += 1
        elif now.startswith(was) and old_index + 1 < len(old):
            old_index += 1
            was += old[old_index]
        else:
            return []
    return new[start:end]


def _changes_anothers_lines(edit: FileAction, edits: Sequence[FileAction], diff: Lines) -> bool:
    """Tell whether an edit took out lines that no commit has, and that its conversation did not write."""
    uncommitted = edit.lines.removed.distinctive - diff.removed.all
    own = (other.lines.added.all for other in edits if other.conversation_key == edit.conversation_key)
    return bool(uncommitted) and all(map(uncommitted.isdisjoint, own))


def with_restored_lines(
    file: FileCase, changes: Sequence[EarlierChange], revision: str, texts_at: Callable[[str], Sequence[str]]
) -> FileCase:
    """Count as moved the lines of an edit that restores a file, or a block that was lately taken out.

    `texts_at` reads the file at a revision, such as its own.
    """
    if file.lines is None or not file.actions:
        return file
    moved = dict(file.moved)
    for authored_at, change, before in changes:
        if change is None or file.lines.added.distinctive.isdisjoint(change.removed.all):
            continue
        for edit in (edit for edit in file.actions if edit.time > authored_at and not edit.undated):
            back = edit.lines.added.all & change.removed.distinctive
            is_recent = edit.time - authored_at <= WINDOW_MS
            is_block = is_recent and len(back) >= SURE_LINES and _is_most(back, edit.lines.added)
            is_file = file.is_new and _is_most(back, change.removed)
            is_run = is_block and lines_from([change], edit.lines)
            if is_file or (is_run and is_put_back(back, map(texts_at, (before, revision)))):
                moved[edit.edit_key] = {*moved.get(edit.edit_key, ()), *back}
    return replace(file, moved=moved)


def is_put_back(lines: Collection[str], versions: Iterable[Sequence[str]]) -> bool:
    """Tell whether lines that went and came again are the same code, by two versions of their file.

    A few must be back in the function or block that had them. The versions are read only for those.
    """
    if len(lines) > _LONGEST_IDIOM:
        return True
    then, now = (_with_headings(lines, texts) for texts in versions)
    return then <= now or now <= then


def _with_headings(lines: Collection[str], texts: Sequence[str]) -> set[tuple[str, ...]]:
    """Give each copy of some lines, after the less indented ones that it stands under."""
    found = set()
    headings: dict[int, str] = {}
    for text in texts:
        # A bracket may close a long signature, whose first line has the name.
        if is_distinctive(text) and not text.lstrip().startswith(")"):
            indent = len(text) - len(text.lstrip())
            headings = {depth: line for depth, line in headings.items() if depth < indent}
            headings[indent] = line_without_layout(text)
            if headings[indent] in lines:
                found.add(tuple(headings.values()))
    return found


def _cuts_older_copy(cut: FileAction, paste: FileAction, lines: set[str], later: list[FileAction]) -> bool:
    """Tell whether a cut that came after its paste took out the original, and not a copy of its own.

    Lines that are written and then taken out of the same file may have been put back by git, as after a test.
    So that is a move only if nothing was done in between.
    """
    if any(lines <= edit.lines.added.all for edit in later):
        return False
    return cut.location != paste.location or (cut.message_number or 0) - (paste.message_number or 0) == 1


def _order(edit: FileAction) -> tuple[int, int]:
    return edit.time, edit.message_number or 0


def _only(lines: set[str], edit: FileAction) -> StoredLines:
    """Give an edit's text without its other distinctive lines."""
    others = edit.lines.added.distinctive - lines
    kept = (text for text in edit.added.text.split("\n") if line_without_layout(text) not in others)
    return StoredLines("\n".join(kept))


def _is_lifted_out(source: Lines, change: Lines) -> bool:
    sides = source.removed, source.added, change.removed, change.added
    return [len(_code_in(side)) for side in sides] == [1, 0, 0, 1]


@lru_cache(maxsize=256)  # an edit is compared with all those near it
def _code_in(side: Side) -> list[str]:
    """List the distinctive lines other than imports, in their order."""
    return [line for line in without_layout(side.text) if line in side.distinctive and not is_import(line)]


def _runs_of(lines: list[str]) -> set[tuple[str, ...]]:
    """Give every three different lines that follow one another."""
    runs = zip(*(lines[start:] for start in range(SURE_LINES)), strict=False)
    return {run for run in runs if len(set(run)) == SURE_LINES}


def _is_most(lines: Collection[str], side: Side) -> bool:
    return len(lines) * 2 > len(side.distinctive)
