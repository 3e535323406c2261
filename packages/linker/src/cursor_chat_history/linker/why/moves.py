"""Following a line back through the commits that only moved, reformatted or restored it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate

from cursor_chat_history.linker.git.blame import BlameLocation, blame_in, committed_lines
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import Hunk, replacing_hunks
from cursor_chat_history.store.checksums import without_layout

_UNMISTAKABLE_LENGTH = 40
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})", re.MULTILINE)


class Tracer:
    """Remembers what it has read from git, so make one for each question."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._files: dict[tuple[str, str], list[str]] = {}
        self._hunks: dict[str, list[Hunk]] = {}
        self._removals: dict[str, dict[str, list[tuple[Hunk, int]]]] = {}
        self._reverted: dict[str, str | None] = {}

    def text_at(self, place: BlameLocation) -> str:
        file = place.commit_hash, place.path
        if file not in self._files:
            self._files[file] = committed_lines(self._git, *file)
        if not 1 <= place.number <= len(self._files[file]):
            return ""
        return self._files[file][place.number - 1]

    def earlier_places(self, places: Iterable[BlameLocation]) -> dict[BlameLocation, BlameLocation]:
        """For each line that its commit took from somewhere, give the place where that was last changed."""
        by_file: dict[tuple[str, str], dict[BlameLocation, int]] = defaultdict(dict)
        for place in places:
            with suppress(GitError):  # a shallow or partial clone may lack what came before
                source = self._source(place)
                if source:
                    by_file[source.commit_hash, source.path][place] = source.number
        earlier: dict[BlameLocation, BlameLocation] = {}
        for (revision, path), numbers in by_file.items():
            with suppress(GitError):
                blamed = blame_in(self._git, revision, path, numbers.values())
                earlier |= {place: blamed[number] for place, number in numbers.items() if number in blamed}
        return earlier

    def _source(self, place: BlameLocation) -> BlameLocation | None:
        source = self._reformatted(place) or self._removed_by(place.commit_hash, place)
        if source:
            return source
        reverted = self._reverted_by(place.commit_hash)
        return self._removed_by(reverted, place, is_restored=True) if reverted else None

    def _reformatted(self, place: BlameLocation) -> BlameLocation | None:
        """The line took the place of others that differ only in layout, perhaps in where they break."""
        for hunk in self._hunks_of(place.commit_hash):
            if hunk.path != place.path or place.number not in hunk.added:
                continue
            old = {number: _bare(text) for number, text in hunk.removed.items()}
            new = {number: _bare(text) for number, text in hunk.added.items()}
            same = [number for number, text in old.items() if text == new[place.number]]
            if "".join(old.values()) == "".join(new.values()):
                before = sum(len(text) for number, text in new.items() if number < place.number)
                middle = before + len(new[place.number]) / 2
                ends = accumulate(map(len, old.values()))
                same = [number for number, end in zip(old, ends, strict=True) if end > middle]
            if same:
                return BlameLocation(f"{place.commit_hash}^", hunk.old_path, same[0])
        return None

    def _removed_by(
        self, commit_hash: str, place: BlameLocation, *, is_restored: bool = False
    ) -> BlameLocation | None:
        """A short line is written afresh all the time, so it has moved only if a neighbour came along."""
        line = _bare(self.text_at(place))

        def neighbours_in(removal: tuple[Hunk, int]) -> int:
            hunk, number = removal
            pairs = (
                (
                    hunk.removed.get(number + step, ""),
                    self.text_at(place._replace(number=place.number + step)),
                )
                for step in (-2, -1, 1, 2)
            )
            return sum(len(_bare(old)) > 1 and _bare(old) == _bare(new) for old, new in pairs)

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
                    removals[_bare(text)].append((hunk, number))
            self._removals[commit_hash] = removals
        return self._removals[commit_hash]

    def _reverted_by(self, commit_hash: str) -> str | None:
        if commit_hash not in self._reverted:
            named = _REVERTS.search(self._git.text("cat-file", "commit", commit_hash))
            self._reverted[commit_hash] = named[1] if named else None
        return self._reverted[commit_hash]


def _bare(line: str) -> str:
    return without_layout(line)[0]
