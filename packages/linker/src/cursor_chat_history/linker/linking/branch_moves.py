"""Finding the edits whose lines a branch moved to another file, for the commit that squashes that branch."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from graphlib import TopologicalSorter
from typing import TypeAlias

from cursor_chat_history.linker.linking.evidence import WINDOW_MS
from cursor_chat_history.linker.linking.moved_lines import MovedLines, lines_from
from cursor_chat_history.linker.stored_repositories import StoredCommit
from cursor_chat_history.store import ChangedFile
from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.read.edits import FileAction

_LinesOf: TypeAlias = Callable[[str, ChangedFile], Lines | None]


class BranchMoves:
    """Finds such edits for one batch of commits.

    A squash does not say what it was made of, so every recent commit outside its history is tried.
    """

    def __init__(
        self, around: Sequence[StoredCommit], edited: Collection[str], moved: MovedLines, lines_of: _LinesOf
    ) -> None:
        """Take the commits around the batch, the paths that were edited then, and a source of diffs."""
        self._edited = edited
        self._moved = moved
        self._lines_of = lines_of
        self._bits = {commit.hash: 1 << position for position, commit in enumerate(around)}
        self._histories: dict[str, int] = defaultdict(int)
        """For each commit, the bits of itself and its ancestors."""
        parents = {commit.hash: commit.parents for commit in around}
        for commit_hash in TopologicalSorter(parents).static_order():
            self._histories[commit_hash] = self._bits.get(commit_hash, 0)
            for parent in parents.get(commit_hash, ()):
                self._histories[commit_hash] |= self._histories[parent]
        self._movers: dict[str, dict[str, StoredCommit]] = defaultdict(dict)
        for commit in (commit for commit in around if len(commit.parents) == 1):
            sources = {file.path for file in self._sources(commit)}
            for file in commit.files:
                if len(sources) > (file.path in sources):
                    self._movers[file.path][commit.hash] = commit
        self._found: dict[tuple[str, str], list[FileAction]] = {}

    def movers(self, commit: StoredCommit, file: ChangedFile) -> list[str]:
        """List the commits that may have moved an edit's lines to a file. Their diffs will be asked for."""
        return [
            other.hash
            for other in self._movers.get(file.path, {}).values()
            if 0 <= commit.committed_at - other.committed_at <= WINDOW_MS
            and not self._histories[commit.hash] & self._bits[other.hash]
        ]

    def edits_in(self, commit: StoredCommit, file: ChangedFile) -> list[FileAction]:
        """List the edits of other files whose lines those commits moved to this one."""
        return [edit for mover in self.movers(commit, file) for edit in self._moved_into(mover, file.path)]

    def _moved_into(self, commit_hash: str, path: str) -> list[FileAction]:
        # `functools.cache` would make a cycle, and so keep every batch's histories until a collection.
        if (commit_hash, path) not in self._found:
            self._found[commit_hash, path] = self._find_moved_into(commit_hash, path)
        return self._found[commit_hash, path]

    def _find_moved_into(self, commit_hash: str, path: str) -> list[FileAction]:
        commit = self._movers[path][commit_hash]
        changed = self._lines_of(commit_hash, next(file for file in commit.files if file.path == path))
        edits = []
        for source in self._sources(commit):
            lost = self._lines_of(commit_hash, source)
            lines = lines_from([lost], changed) if lost and changed else set()
            if lines and source.path != path:
                edits += self._moved.writers_in(source.path, lines, commit.authored_at, moved_to=path)
        return edits

    def _sources(self, commit: StoredCommit) -> list[ChangedFile]:
        return [file for file in commit.files if file.status in "MD" and file.path in self._edited]
