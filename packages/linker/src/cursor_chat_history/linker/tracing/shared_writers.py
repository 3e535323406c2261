"""Which lines of a commit or a file a teammate's conversation wrote, by the notes that they shared.

A note names a commit, which a rebase or a squash may have replaced. So lines are also matched by content,
under rules like those for our own edits: one that anybody might have written proves nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import AddedLines, added_lines
from cursor_chat_history.linker.git.log import committed_at, in_history
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS, SURE_LINES, is_import
from cursor_chat_history.linker.teammates import (
    SharedPart,
    has_shared_parts,
    shared_parts,
)
from cursor_chat_history.store import Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import as_source, is_distinctive


class SharedLines(NamedTuple):
    """The lines that one part of a teammate's conversation accounts for."""

    part: SharedPart
    checksums: frozenset[str]
    """Those of its distinctive lines."""


class SharedWriters:
    """Matches lines to what teammates have shared for one repository.

    It remembers what it has read, so make one for each question.
    """

    def __init__(self, store: Store, git: Git, repository_key: int, *, with_stored: bool = False) -> None:
        self._store = store
        self._git = git
        self._repository_key = repository_key
        self._with_stored = with_stored
        self._parts: dict[str, list[SharedPart]] = {}
        self._holders: dict[str, dict[str, list[SharedPart]]] = {}
        self._added: dict[str, AddedLines] = {}
        self._carried: dict[tuple[str, str], list[SharedPart]] = {}

    @classmethod
    def of(cls, store: Store, git: Git | None, repository_key: int | None) -> "SharedWriters | None":
        """Make one for a repository. None if nothing has been pulled into it."""
        if git and repository_key and has_shared_parts(store, repository_key):
            return cls(store, git, repository_key)
        return None

    def of_line(
        self, commit_hash: str, path: str, text: str, around: Sequence[str], *, is_moved: bool = False
    ) -> SharedPart | None:
        """Find the part that wrote a line of a commit or, with `is_moved`, the one that moved it.

        If several parts have the line, the lines around it tell which one this is.
        """
        holders = [part for part in self.holders_of(path, text) if part.is_moved == is_moved]
        own = [part for part in holders if part.commit_hash == commit_hash]
        if holders and not own:
            carried = {part.key for part in self._carried_into(commit_hash, path)}
            own = [part for part in holders if part.key in carried]
        neighbours = set(map(checksum_of, filter(is_distinctive, around)))
        return max(
            own, key=lambda part: (len(neighbours.intersection(part.checksums)), part.time), default=None
        )

    def in_commit(
        self, commit_hash: str, paths: Collection[str], ours: Collection[str] = ()
    ) -> list[SharedLines]:
        """Share out the lines that a commit adds to these files. `ours` are checksums to pass over."""
        found = []
        for path in filter(self.parts_of, paths):
            noted = [part for part in self.parts_of(path) if part.commit_hash == commit_hash]
            left = set(map(checksum_of, filter(is_distinctive, self._added_to(commit_hash, path))))
            left.difference_update(ours)
            for part in [*reversed(noted), *reversed(self._carried_into(commit_hash, path))]:
                taken = frozenset(() if part.is_moved else left.intersection(part.checksums))
                left -= taken
                if taken or part.commit_hash == commit_hash:
                    found.append(SharedLines(part, taken))
        return found

    def in_file(self, paths: Collection[str], texts: Sequence[str]) -> list[SharedLines]:
        """Share out the lines that a file has now. It needs no blame, and the latest writer wins."""
        parts = sorted((part for path in paths for part in self.parts_of(path)), key=lambda part: part.time)
        merged: set[str] = set()
        with suppress(GitError):
            merged = in_history(self._git, {part.commit_hash for part in parts})
        current = {part.key for part in parts if part.commit_hash in merged}
        current |= {part.key for part in _parts_among(parts, texts, ())}
        left = set(map(checksum_of, filter(is_distinctive, texts)))
        found = []
        for part in reversed(parts):
            if part.key in current and not part.is_moved:
                found.append(SharedLines(part, frozenset(left.intersection(part.checksums))))
                left -= found[-1].checksums
        return found

    def remember_added(self, added: Mapping[str, AddedLines]) -> None:
        """Take the lines of commits that the caller has read already."""
        self._added |= added

    def parts_of(self, path: str) -> list[SharedPart]:
        """List the parts that worked on a file, oldest first."""
        if path not in self._parts:
            self._parts[path] = shared_parts(
                self._store, self._repository_key, [path], with_stored=self._with_stored
            )
        return self._parts[path]

    def holders_of(self, path: str, text: str) -> list[SharedPart]:
        """List the parts of a file that have this line."""
        if path not in self._holders:
            self._holders[path] = defaultdict(list)
            for part in self.parts_of(path):
                for checksum in part.checksums:
                    self._holders[path][checksum].append(part)
        return self._holders[path].get(checksum_of(text), [])

    def added_by(self, commit_hash: str) -> AddedLines:
        """Give the lines that a commit adds. Empty if git cannot tell."""
        if commit_hash not in self._added:
            self._added[commit_hash] = {}
            with suppress(GitError):
                self._added |= dict(added_lines(self._git, [commit_hash]))
        return self._added[commit_hash]

    def _added_to(self, commit_hash: str, path: str) -> list[str]:
        return [as_source(path, text) for text in self.added_by(commit_hash).get(path, {}).values()]

    def _carried_into(self, commit_hash: str, path: str) -> list[SharedPart]:
        """List the parts that were noted on other commits, and whose lines this one brought."""
        if (commit_hash, path) not in self._carried:
            self._carried[commit_hash, path] = []
            with suppress(GitError):
                self._carried[commit_hash, path] = self._find_carried(commit_hash, path)
        return self._carried[commit_hash, path]

    def _find_carried(self, commit_hash: str, path: str) -> list[SharedPart]:
        added = self._added_to(commit_hash, path)
        others = [part for part in self.parts_of(path) if part.commit_hash != commit_hash]
        parts = _parts_among(others, added, ())
        if not parts:
            return []
        latest = committed_at(self._git, commit_hash) + CLOCK_SLACK_MS
        # Lines that an ancestor already had have been written again, by somebody else.
        spent = in_history(self._git, {part.commit_hash for part in parts}, [commit_hash])
        parts = [part for part in parts if part.commit_hash not in spent and part.time <= latest]
        before = committed_lines(self._git, f"{commit_hash}^", path) if parts else []
        arrived = _parts_among(parts, added, [as_source(path, text) for text in before])
        # Moved lines are new to nothing, so for them it must do that most of them have come.
        return [part for part in parts if part.is_moved or part in arrived]


def _parts_among(
    parts: Sequence[SharedPart], added: Sequence[str], before: Sequence[str]
) -> list[SharedPart]:
    """Pick the parts of each conversation whose work is among the added lines, and not by chance."""
    checksums = {checksum_of(text): text for text in added}
    new = {
        checksum
        for checksum, text in checksums.items()
        if is_distinctive(text) and not is_import(without_layout(text)[0])
    }
    new.difference_update(map(checksum_of, before))
    arrived = set()
    for part in parts:
        proof = len(new.intersection(part.checksums))
        share = sum(checksum in checksums for checksum in part.checksums) / max(1, len(part.checksums))
        if (proof >= SURE_LINES and share >= 1 / 3) or (proof and share > 1 / 2):
            arrived.add((part.conversation_id, part.commit_hash))
    return [part for part in parts if (part.conversation_id, part.commit_hash) in arrived]
