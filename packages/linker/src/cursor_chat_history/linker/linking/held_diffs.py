"""The diffs that linking works with: getting them from git, and keeping only so many."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.commit_log import existing_commits, shallow_commits
from cursor_chat_history.linker.git.diffs import Diff, read_diffs
from cursor_chat_history.linker.git.diffs_ahead import DiffsAhead
from cursor_chat_history.store import ChangedFile
from cursor_chat_history.store.repositories import Repository
from cursor_chat_history.store.text import Lines

_COMMITS_KEPT = 500
_CHARACTERS_KEPT = 8 * 2**20


class HeldDiffs:
    def __init__(self, repository: Repository, copies: Copies) -> None:
        self.shallow = shallow_commits(repository.git_dir)
        """The commits whose parents this clone lacks. They have no diff."""
        self._repository = repository
        self._copies = copies
        self._diffs: dict[str, Diff] = {}
        self._ahead: DiffsAhead | None = None

    @contextmanager
    def expecting(self, hashes: Sequence[str]) -> Iterator[None]:
        """Have git work ahead on these, which `take_expected` will ask for in this order."""
        readable = [commit for commit in dict.fromkeys(hashes) if commit not in self.shallow]
        self._ahead = DiffsAhead(Git.of(self._repository), readable)
        with closing(self._ahead):
            yield

    def take_expected(self, hashes: Collection[str]) -> None:
        if self._ahead:
            self._keep(self._ahead.take(hashes))

    def load(self, wanted: set[str]) -> set[str]:
        """Returns those that the repository no longer has."""
        git = Git.of(self._repository)
        unread = wanted - self._diffs.keys()
        if not unread:
            return set()
        gone = unread - existing_commits(git, unread) if os.path.isdir(self._repository.git_dir) else unread
        self._keep(read_diffs(git, sorted(unread - self.shallow - gone)))
        return gone

    def lines(self, commit_hash: str, file: ChangedFile) -> Lines | None:
        lines = self._diffs.get(commit_hash, {}).get(file.path)
        if lines is None and file.status == "R":
            return Lines("", "")  # it was only renamed
        return lines

    def make_room(self, near: Collection[str]) -> None:
        """Keep the near ones. A squash may call the others back, so keep the latest of those as mere text."""
        far = [commit for commit in reversed(self._diffs) if commit not in near]
        room = _CHARACTERS_KEPT
        for place, commit in enumerate(far):
            diff = self._diffs[commit]
            room -= sum(len(text) for lines in diff.values() for text in lines.texts)
            if room > 0 and place < _COMMITS_KEPT:
                self._diffs[commit] = {path: Lines(*lines.texts) for path, lines in diff.items()}
            else:
                del self._diffs[commit]

    def _keep(self, diffs: dict[str, Diff]) -> None:
        for commit, diff in diffs.items():
            self._diffs[commit] = {path: self._hand_written(path, lines) for path, lines in diff.items()}

    def _hand_written(self, path: str, lines: Lines) -> Lines:
        if not self._copies.may_hold_timeline(path):
            return lines
        return Lines(*map(self._copies.without_timeline, lines.texts))
