"""Following a line back through the commits that only moved, reformatted or restored it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import BlameLocation, blame_in, committed_files, committed_lines
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import (
    AddedLines,
    Hunk,
    added_lines,
    replacing_hunks,
    uncommitted_hunks,
)
from cursor_chat_history.linker.git.log import reverted_commits
from cursor_chat_history.linker.linking.evidence import is_import
from cursor_chat_history.linker.side_by_side import each_side_by_side, other_threads
from cursor_chat_history.store.checksums import line_without_layout, without_layout
from cursor_chat_history.store.code_lines import Lines, is_distinctive

ON_DISK = ""
"""Stands for a commit's hash, in the location of a line that is not committed."""

_FILES_WORTH_A_THREAD = 3
_LONGEST_STRETCH = 20
"""How many lines on either side of a line may be parts of one that was broken."""
_MOST_COPIES_TRIED = 20
STEPS_TO_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)


class _Removal(NamedTuple):
    """A line that a commit removed."""

    hunk: Hunk
    number: int


class _RemovedText:
    """All that a commit removed, as one text without layout or line breaks. Hunks are kept apart."""

    def __init__(self, hunks: Iterable[Hunk]) -> None:
        self._removals: list[_Removal] = []
        pieces = []
        for hunk in (hunk for hunk in hunks if hunk.removed):
            self._removals += [_Removal(hunk, number) for number in (*hunk.removed, 0)]
            pieces += [*without_layout("\n".join(hunk.removed.values())), "\n"]
        self._text = "".join(pieces)
        self._starts = list(accumulate(map(len, pieces), initial=0))
        self._breaks = set(self._starts)

    def stretch_with(self, texts: Sequence[str], index: int) -> _Removal | None:
        """Find the removed line that held the middle of one of some lines, if its neighbours came along.

        The stretch must begin and end where lines do, both then and now.
        """
        bare = without_layout("\n".join(texts))
        start = -1
        for _ in range(_MOST_COPIES_TRIED):
            start = self._text.find(bare[index], start + 1)
            if start < 0:
                return None
            above = self._reach(start, reversed(bare[:index]), -1)
            below = self._reach(start + len(bare[index]), bare[index + 1 :], 1)
            if above and below:
                old = self._removals[self._line_at(above[1]) : self._line_at(below[1])]
                if _is_rewrapped_block(old, texts[index - above[0] : index + 1 + below[0]]):
                    return self._removals[self._line_at(start + len(bare[index]) // 2)]
        return None

    def _reach(self, position: int, lines: Iterable[str], direction: int) -> tuple[int, int] | None:
        """Follow lines through the text. Give how many lead to the farthest old line break, and where."""
        farthest = (0, position) if position in self._breaks else None
        for count, line in enumerate(lines, start=1):
            end = position + direction * len(line)
            if end < 0 or not self._text.startswith(line, min(position, end)):
                break
            position = end
            if position in self._breaks:
                farthest = count, position
        return farthest

    def _line_at(self, position: int) -> int:
        return bisect(self._starts, position) - 1


class MoveTracer:
    """Finds where a line was before it was moved, reformatted or restored.

    It remembers what it has read from git, so make one for each question.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._files: dict[tuple[str, str], Sequence[str]] = {}
        self._reverted: dict[str, str] = {}
        self._hunks: dict[str, list[Hunk]] = {}
        self._hunks_by_line: dict[tuple[str, str], dict[int, Hunk]] = {}
        self._removals: dict[str, dict[str, list[_Removal]]] = {}
        self._removed_text = cache(lambda commit_hash: _RemovedText(self._hunks_of(commit_hash)))
        self._additions = cache(partial(_lines_added_by, git))

    def note_on_disk(self, path: str, texts: Sequence[str]) -> None:
        """Take a file's lines as they are on disk, so that those can be followed too."""
        self._files[ON_DISK, path] = texts

    def texts_of(self, revision: str, path: str) -> Sequence[str]:
        """Read a file as a commit has it. Empty if it has none."""
        if (revision, path) not in self._files:
            self._files[revision, path] = committed_lines(self._git, revision, path)
        return self._files[revision, path]

    def read_files(self, files: Iterable[tuple[str, str]]) -> None:
        """Read some files at once, each by its revision and path, ahead of `texts_of`."""
        self._files |= committed_files(self._git, set(files) - self._files.keys())

    def text_at(self, location: BlameLocation) -> str:
        """Read a line as its commit has it. Empty if there is none."""
        texts = self.texts_of(location.commit_hash, location.path)
        return texts[location.number - 1] if 1 <= location.number <= len(texts) else ""

    def hunk_at(self, location: BlameLocation) -> Hunk | None:
        """Give the hunk in which a commit added a line to a file that was there before."""
        file = location.commit_hash, location.path
        if file not in self._hunks_by_line:
            own = (hunk for hunk in self._hunks_of(location.commit_hash) if hunk.path == location.path)
            self._hunks_by_line[file] = {number: hunk for hunk in own for number in hunk.added}
        return self._hunks_by_line[file].get(location.number)

    def changes_on_disk(self, other_than: str) -> list[Lines]:
        """Give the change to each of the other files that has lost lines since HEAD."""
        changes: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for hunk in self._hunks_of(ON_DISK):
            added, removed = changes[hunk.old_path]
            added += hunk.added.values()
            removed += hunk.removed.values()
        return [
            Lines.in_file(path, "\n".join(added), "\n".join(removed))
            for path, (added, removed) in changes.items()
            if removed and path != other_than
        ]

    def prefetch(self, locations: Iterable[BlameLocation]) -> None:
        """Read what following these lines will need, all at once."""
        files = {(location.commit_hash, location.path) for location in locations} - self._files.keys()
        hashes = {commit_hash for commit_hash, _ in files}
        if len(files) < _FILES_WORTH_A_THREAD:
            self._read_commits(hashes)
            return
        with other_threads() as pool:
            reading = pool.submit(self.read_files, files)
            self._read_commits(hashes)
            reading.result()

    def earlier_locations(
        self,
        locations: Iterable[BlameLocation],
        other_source: Callable[[BlameLocation], BlameLocation | None],
    ) -> dict[BlameLocation, BlameLocation]:
        """For each line that its commit took from somewhere, find where that was last changed.

        `other_source` is asked about those whose commit does not show where they came from.
        """
        by_file: dict[tuple[str, str], dict[BlameLocation, int]] = defaultdict(dict)
        for location in locations:
            with suppress(GitError):  # a shallow or partial clone may lack what came before
                source = self.source_of(location) or other_source(location)
                if source:
                    by_file[source.commit_hash, source.path][location] = source.number

        def earlier_in(file: tuple[str, str]) -> dict[BlameLocation, BlameLocation]:
            numbers = by_file[file]
            with suppress(GitError):
                blamed = blame_in(self._git, *file, numbers.values())
                return {location: blamed[number] for location, number in numbers.items() if number in blamed}
            return {}

        found = each_side_by_side(earlier_in, list(by_file))
        return {location: earlier for part in found for location, earlier in part.items()}

    def source_of(self, location: BlameLocation) -> BlameLocation | None:
        """Find the line that this one was taken from, in an earlier version."""
        source = self._reformatted(location) or self._moved(location) or self._moved_and_rewrapped(location)
        if source or location.commit_hash == ON_DISK:
            return source
        reverted = self._reverted.get(location.commit_hash)
        removals = self._removals_like(location, reverted) if reverted else []
        if not (reverted and removals):
            return None
        return _before(reverted, self._likeliest(location, removals))

    def _reformatted(self, location: BlameLocation) -> BlameLocation | None:
        """Find the line that this one replaced, if they differ only in layout or in where they break."""
        hunk = self.hunk_at(location)
        if hunk is None:
            return None
        old = {number: line_without_layout(text) for number, text in hunk.removed.items()}
        new = {number: line_without_layout(text) for number, text in hunk.added.items()}
        same = [number for number, text in old.items() if text == new[location.number]]
        if "".join(old.values()) == "".join(new.values()):
            before = sum(len(text) for number, text in new.items() if number < location.number)
            middle = before + len(new[location.number]) / 2
            ends = accumulate(map(len, old.values()))
            same = [number for number, end in zip(old, ends, strict=True) if end > middle]
        return _before(location.commit_hash, _Removal(hunk, same[0])) if same else None

    def _moved(self, location: BlameLocation) -> BlameLocation | None:
        """Find the same line among those that its commit removed.

        Common lines are written afresh all the time. So a line has moved only if a neighbour came along, or
        if it was lifted out by itself.
        """
        removals = self._removals_like(location, location.commit_hash)
        if not removals:
            return None
        best = self._likeliest(location, removals)
        has_moved = self._neighbours_in_common(location, best) or (
            len(removals) == 1 and self._was_lifted_out(location, best)
        )
        return _before(location.commit_hash, best) if has_moved else None

    def _moved_and_rewrapped(self, location: BlameLocation) -> BlameLocation | None:
        """Find a line in a stretch of removed lines that came here whole, but is broken otherwise."""
        text = self.text_at(location)
        if not is_distinctive(text):
            return None
        texts = self.texts_of(location.commit_hash, location.path)
        start = max(0, location.number - 1 - _LONGEST_STRETCH)
        around = texts[start : location.number + _LONGEST_STRETCH]
        removal = self._removed_text(location.commit_hash).stretch_with(around, location.number - 1 - start)
        return _before(location.commit_hash, removal) if removal else None

    def _likeliest(self, location: BlameLocation, removals: Sequence[_Removal]) -> _Removal:
        """Pick the one of some equal removed lines that this line was most likely taken from."""
        if len(removals) == 1:
            return removals[0]
        return max(removals, key=partial(self._likeness_of_place, location))

    def _likeness_of_place(self, location: BlameLocation, removal: _Removal) -> tuple[int, int]:
        """Rank equal removed lines: by the neighbours that are just as far from this one, then by any."""
        kept = sum(
            line_without_layout(removal.hunk.removed[removal.number + step])
            == line_without_layout(self.text_at(location._replace(number=location.number + step)))
            for step in STEPS_TO_NEIGHBOURS
            if is_distinctive(removal.hunk.removed.get(removal.number + step, ""))
        )
        return kept, self._neighbours_in_common(location, removal)

    def _neighbours_in_common(self, location: BlameLocation, removal: _Removal) -> int:
        """Count the distinctive lines that were near the removed line, and are near this one."""
        old = (removal.hunk.removed.get(removal.number + step, "") for step in STEPS_TO_NEIGHBOURS)
        new = (self.text_at(location._replace(number=location.number + step)) for step in STEPS_TO_NEIGHBOURS)
        common = set(map(line_without_layout, filter(is_distinctive, old)))
        common.intersection_update(map(line_without_layout, new))
        return len(common - {line_without_layout(self.text_at(location))})

    def _was_lifted_out(self, location: BlameLocation, removal: _Removal) -> bool:
        """Tell whether a line was added just once, with no line dropped beside it and none new beside it."""
        line = line_without_layout(self.text_at(location))
        if is_import(line) and removal.hunk.old_path != location.path:
            return False
        # The hunks settle most cases, and are read already. A new file has none: all of it was added.
        hunk = self.hunk_at(location)
        near = (location._replace(number=location.number + step) for step in (-1, 1))
        beside = (self.text_at(other) for other in near if hunk is None or other.number in hunk.added)
        if any(other not in self._removals[location.commit_hash] for other in _code_among(beside)):
            return False
        added = self._added_by(location)
        every_added = without_layout("\n".join(text for lines in added.values() for text in lines.values()))
        is_all_kept = set(every_added).issuperset(_code_among(removal.hunk.removed.values()))
        return is_all_kept and every_added.count(line) == 1

    def _added_by(self, location: BlameLocation) -> AddedLines:
        if location.commit_hash != ON_DISK:
            return self._additions(location.commit_hash)
        hunks = [hunk for hunk in self._hunks_of(ON_DISK) if hunk.path == location.path]
        added = {number: text for hunk in hunks for number, text in hunk.added.items()}
        return {location.path: added or dict(enumerate(self._files[ON_DISK, location.path], start=1))}

    def _read_commits(self, hashes: set[str]) -> None:
        """Read the hunks of some commits, and which others they revert."""
        unread = hashes - self._hunks.keys()
        self._hunks |= {commit_hash: [] for commit_hash in unread}
        if ON_DISK in unread:
            with suppress(GitError):  # there may be no HEAD yet
                self._hunks[ON_DISK] = uncommitted_hunks(self._git)
        commits = sorted(unread - {ON_DISK})
        if commits:
            with suppress(GitError):
                self._hunks.update(replacing_hunks(self._git, commits))
                self._reverted |= reverted_commits(self._git, commits)

    def _hunks_of(self, commit_hash: str) -> list[Hunk]:
        if commit_hash not in self._hunks:
            self._read_commits({commit_hash})
        return self._hunks[commit_hash]

    def _removals_like(self, location: BlameLocation, commit_hash: str) -> list[_Removal]:
        """List the lines that a commit removed, and that read as this one does."""
        if commit_hash not in self._removals:
            removals = defaultdict(list)
            for hunk in self._hunks_of(commit_hash):
                for number, text in hunk.removed.items():
                    removals[line_without_layout(text)].append(_Removal(hunk, number))
            self._removals[commit_hash] = removals
        if not self._removals[commit_hash]:
            return []
        return self._removals[commit_hash].get(line_without_layout(self.text_at(location)), [])


def parent_of(commit_hash: str) -> str:
    """Name the version that a commit changed, which for the files on disk is HEAD."""
    return "HEAD" if commit_hash == ON_DISK else f"{commit_hash}^"


def _before(commit_hash: str, removal: _Removal) -> BlameLocation:
    """Give a removed line's location in the version that the commit changed."""
    return BlameLocation(parent_of(commit_hash), removal.hunk.old_path, removal.number)


def _is_rewrapped_block(old: Sequence[_Removal], new: Sequence[str]) -> bool:
    """Tell whether some lines were broken otherwise, and are several or all that went from their place."""
    hunk = old[0].hunk
    before = _code_among(hunk.removed[removal.number] for removal in old)
    now = _code_among(new)
    if before == now:
        return False
    return min(len(before), len(now)) > 1 or (bool(before) and before == _code_among(hunk.removed.values()))


def _code_among(texts: Iterable[str]) -> list[str]:
    """Pick the distinctive lines other than imports, without their layout."""
    lines = map(line_without_layout, filter(is_distinctive, texts))
    return [line for line in lines if not is_import(line)]


def _lines_added_by(git: Git, commit_hash: str) -> AddedLines:
    ((_, added),) = added_lines(git, [commit_hash])
    return added
