"""What became of a conversation's edits, seen from one checkout."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from cursor_chat_history.linker.git.blame import read_lines
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.commit_log import in_history
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.answers import Fate
from cursor_chat_history.store.links import (
    FileAction,
    conversation_links,
    edits_of_conversation,
    has_unknown_commits,
    later_names,
)
from cursor_chat_history.store.repositories import find_repository
from cursor_chat_history.store.text import as_source, without_layout

# Committed work is still there while a tenth of it is. Without a commit, chance could explain that much.
_LEFT_OF_COMMITTED = 0.1
_LEFT_OF_UNPROVEN = 0.5
_LARGEST_FILE = 8 * 2**20


class Fates:
    """Remembers what it has read, so make one for each question."""

    def __init__(self, store: Store, checkout: Checkout) -> None:
        self._store = store
        self._checkout = checkout
        self._git = Git.of(checkout)
        repository = find_repository(store, checkout.git_dir)
        self._repository_key = repository.key if repository else None
        self._in_history: dict[str, bool] = {}
        self._texts: dict[str, str] = {}

    def in_history(self, hashes: Collection[str]) -> set[str]:
        """Pick the commits that HEAD leads to."""
        unknown = set(hashes) - self._in_history.keys()
        found = in_history(self._git, unknown) if unknown else set()
        self._in_history |= {commit_hash: commit_hash in found for commit_hash in unknown}
        return {commit_hash for commit_hash in hashes if self._in_history[commit_hash]}

    def expect(self, conversation_keys: Iterable[int]) -> None:
        """Ask git about the commits of all these at once, and not once for each."""
        links = [link for key in conversation_keys for link in conversation_links(self._store, key)]
        with suppress(GitError):
            self.in_history({link.commit_hash for link in links})

    def of(self, conversation_key: int, paths: Collection[str] | None = None) -> Fate | None:
        """Tell the fate of its work on these files, or on all. None if it changed none that can be told."""
        with suppress(GitError):
            return self._fate(conversation_key, paths)
        return None

    def _fate(self, conversation_key: int, paths: Collection[str] | None) -> Fate | None:
        commits = [
            link.commit_hash
            for link in conversation_links(self._store, conversation_key)
            if paths is None or not link.files or set(link.files).intersection(paths)
        ]
        edits = self._edits(conversation_key, paths)
        left = self._share_left(edits, {edit.path: self._location_now(edit.path) for edit in edits})
        if self.in_history(commits):
            return "replaced" if left is not None and left < _LEFT_OF_COMMITTED else "present"
        if left is not None and left >= _LEFT_OF_UNPROVEN:
            return "uncommitted" if self._has_changes({edit.path for edit in edits}) else "present"
        if commits:
            return "unmerged"
        if left is None:
            return None
        left_in_own_worktree = self._share_left(edits, {edit.path: edit.location for edit in edits}) or 0
        if left_in_own_worktree >= _LEFT_OF_UNPROVEN:
            return "uncommitted"
        return "unmerged" if has_unknown_commits(self._store, conversation_key) else "discarded"

    def _edits(self, conversation_key: int, paths: Collection[str] | None) -> list[FileAction]:
        """Those in this repository. A conversation that has none worked in another clone of it."""
        made = edits_of_conversation(self._store, conversation_key)
        placed = [edit for edit in made if edit.repository_key]
        edits = [edit for edit in placed if edit.repository_key == self._repository_key] or placed
        return [edit for edit in edits if paths is None or edit.path in paths]

    def _share_left(self, edits: list[FileAction], locations: dict[str, str]) -> float | None:
        written = _final_lines(
            edit.seen_against(self._text(locations[edit.path])) for edit in reversed(edits)
        )
        total = sum(map(len, written.values()))
        if not total:
            return None
        found = 0
        for path, lines in written.items():
            present = without_layout(self._text(locations[path]))
            missing = lines.difference(present)
            joined = "".join(present)  # it may have been rewrapped, or be a part of a line
            found += len(lines) - sum(line not in joined for line in missing)
        return found / total

    def _location_now(self, path: str) -> str:
        names = [path]
        if self._repository_key and not os.path.exists(f"{self._checkout.top}/{path}"):
            names += later_names(self._store, self._repository_key, path)
        locations = [f"{self._checkout.top}/{name}" for name in names]
        return next(filter(os.path.exists, locations), locations[0])

    def _text(self, location: str) -> str:
        if location not in self._texts:
            self._texts[location] = ""
            with suppress(NotFoundError, OSError):
                if os.path.isfile(location) and os.path.getsize(location) <= _LARGEST_FILE:
                    self._texts[location] = as_source(location, "\n".join(read_lines(location)))
        return self._texts[location]

    def _has_changes(self, paths: set[str]) -> bool:
        if self._git.folder != self._checkout.top:
            return True  # a workspace that git itself does not know
        changed = self._git.names(
            "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"
        )
        names = {entry[len("XY ") :] for entry in changed}
        ignored_folders = tuple(name for name in names if name.endswith("/"))
        return any(path in names or path.startswith(ignored_folders) for path in paths)


def _final_lines(edits: Iterable[FileAction]) -> dict[str, set[str]]:
    """Give each file's distinctive lines that the conversation did not take back. The edits come in order."""
    written: dict[str, set[str]] = defaultdict(set)
    for edit in edits:
        if edit.kind == "delete":
            written[edit.path].clear()
        written[edit.path] -= edit.lines.removed.all
        written[edit.path] |= edit.lines.added.distinctive
    return written
