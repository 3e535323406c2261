"""Following a line back through the commits that only moved, reformatted or restored it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate

from cursor_chat_history.linker.git.blame import BlameLocation, blame_in, committed_lines
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import Hunk, replacing_hunks
from cursor_chat_history.store.checksums import line_without_layout

_UNMISTAKABLE_LENGTH = 40
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.MULTILINE)


class MoveTracer:
    """Finds where a line was before a commit moved, reformatted or restored it.

    It remembers what it has read from git, so make one for each question.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._files: dict[tuple[str, str], list[str]] = {}
        self._hunks: dict[str, list[Hunk]] = {}
        self._removals: dict[str, dict[str, list[tuple[Hunk, int]]]] = {}
        self._reverted: dict[str, str | None] = {}

    def text_at(self, location: BlameLocation) -> str:
        """Read a line as its commit has it. Empty if there is none."""
        file = location.commit_hash, location.path
        if file not in self._files:
            self._files[file] = committed_lines(self._git, *file)
        if not 1 <= location.number <= len(self._files[file]):
            return ""
        return self._files[file][location.number - 1]

    def earlier_locations(self, locations: Iterable[BlameLocation]) -> dict[BlameLocation, BlameLocation]:
        """For each line that its commit took from somewhere, find where that was last changed."""
        by_file: dict[tuple[str, str], dict[BlameLocation, int]] = defaultdict(dict)
        for location in locations:
            with suppress(GitError):  # a shallow or partial clone may lack what came before
                source = self._source(location)
                if source:
                    by_file[source.commit_hash, source.path][location] = source.number
        earlier: dict[BlameLocation, BlameLocation] = {}
        for (revision, path), numbers in by_file.items():
            with suppress(GitError):
                blamed = blame_in(self._git, revision, path, numbers.values())
                earlier |= {
                    location: blamed[number] for location, number in numbers.items() if number in blamed
                }
        return earlier

    def _source(self, location: BlameLocation) -> BlameLocation | None:
        """Find the line that this one was taken from, in an earlier version."""
        source = self._reformatted(location) or self._removed_by(location.commit_hash, location)
        if source:
            return source
        reverted = self._reverted_by(location.commit_hash)
        return self._removed_by(reverted, location, is_restored=True) if reverted else None

    def _reformatted(self, location: BlameLocation) -> BlameLocation | None:
        """Find the line that this one replaced, if they differ only in layout or in where they break."""
        for hunk in self._hunks_of(location.commit_hash):
            if hunk.path != location.path or location.number not in hunk.added:
                continue
            old = {number: line_without_layout(text) for number, text in hunk.removed.items()}
            new = {number: line_without_layout(text) for number, text in hunk.added.items()}
            same = [number for number, text in old.items() if text == new[location.number]]
            if "".join(old.values()) == "".join(new.values()):
                before = sum(len(text) for number, text in new.items() if number < location.number)
                middle = before + len(new[location.number]) / 2
                ends = accumulate(map(len, old.values()))
                same = [number for number, end in zip(old, ends, strict=True) if end > middle]
            if same:
                return BlameLocation(f"{location.commit_hash}^", hunk.old_path, same[0])
        return None

    def _removed_by(
        self, commit_hash: str, location: BlameLocation, *, is_restored: bool = False
    ) -> BlameLocation | None:
        """Find the same line among those that a commit removed.

        A short line is written afresh all the time, so it has moved only if a neighbour came along.
        """
        line = line_without_layout(self.text_at(location))

        def neighbours_in(removal: tuple[Hunk, int]) -> int:
            hunk, number = removal
            pairs = (
                (
                    hunk.removed.get(number + step, ""),
                    self.text_at(location._replace(number=location.number + step)),
                )
                for step in (-2, -1, 1, 2)
            )
            return sum(
                len(line_without_layout(old)) > 1 and line_without_layout(old) == line_without_layout(new)
                for old, new in pairs
            )

        best = max(self._removals_of(commit_hash).get(line, ()), key=neighbours_in, default=None)
        if best and (is_restored or neighbours_in(best) or len(line) >= _UNMISTAKABLE_LENGTH):
            return BlameLocation(f"{commit_hash}^", best[0].old_path, best[1])
        return None

    def _hunks_of(self, commit_hash: str) -> list[Hunk]:
        if commit_hash not in self._hunks:
            self._hunks[commit_hash] = []  # so that a failure is not repeated for every line
            self._hunks[commit_hash] = replacing_hunks(self._git, commit_hash)
        return self._hunks[commit_hash]

    def _removals_of(self, commit_hash: str) -> dict[str, list[tuple[Hunk, int]]]:
        if commit_hash not in self._removals:
            removals = defaultdict(list)
            for hunk in self._hunks_of(commit_hash):
                for number, text in hunk.removed.items():
                    removals[line_without_layout(text)].append((hunk, number))
            self._removals[commit_hash] = removals
        return self._removals[commit_hash]

    def _reverted_by(self, commit_hash: str) -> str | None:
        """Give the commit that this one says it reverts."""
        if commit_hash not in self._reverted:
            named = _REVERTS.search(self._git.text("cat-file", "commit", commit_hash))
            self._reverted[commit_hash] = named[1] if named else None
        return self._reverted[commit_hash]
