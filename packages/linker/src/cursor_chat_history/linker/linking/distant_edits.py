"""Edits that a commit holds although they were made long before it, or to a file of another name."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from cursor_chat_history.linker.attribution.line_evidence import SURE_LINES
from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS, WINDOW_MS
from cursor_chat_history.store import ChangedFile, Store
from cursor_chat_history.store.commits import StoredCommit
from cursor_chat_history.store.links import (
    FileAction,
    LinkedLines,
    edits_never_committed,
    edits_of_conversation,
    lines_of_files,
)
from cursor_chat_history.store.text import Lines, checksum_of


class DistantEdits:
    """For one batch of a repository's commits. The rules that every edit meets then have their say."""

    def __init__(self, store: Store, repository_key: int, commits: Collection[StoredCommit]) -> None:
        self._store = store
        earliest = min(commit.authored_at for commit in commits)
        latest = max(commit.authored_at for commit in commits)
        paths = {file.path for commit in commits for file in commit.files}
        self._linked: dict[str, list[LinkedLines]] = defaultdict(list)
        for lines in lines_of_files(store, repository_key, paths, edited_before=latest - WINDOW_MS):
            self._linked[lines.path].append(lines)
        self._uncommitted = []
        if any(file.status == "A" for commit in commits for file in commit.files):
            self._uncommitted = edits_never_committed(
                store, repository_key, earliest - WINDOW_MS, latest + CLOCK_SLACK_MS
            )

    def may_be_in(self, commit: StoredCommit) -> bool:
        """Tell whether the commit's diff is worth a look."""
        return any(self._may_be_in_file(commit, file) for file in commit.files)

    def found_in(self, commit: StoredCommit, file: ChangedFile, diff: Lines) -> list[FileAction]:
        if not self._may_be_in_file(commit, file):
            return []
        added = diff.added.distinctive
        renamed = [edit for edit in self._renamed(commit, file) if _is_mostly_in(edit, added)]
        same_file = {(edit.conversation_key, edit.path) for edit in renamed}
        edits = [
            edit for edit in self._renamed(commit, file) if (edit.conversation_key, edit.path) in same_file
        ]
        return [replace(edit, path=file.path) for edit in edits] + self._squashed(commit, file, added)

    def _may_be_in_file(self, commit: StoredCommit, file: ChangedFile) -> bool:
        return bool(self._old_lines(commit, file) or self._renamed(commit, file))

    def _renamed(self, commit: StoredCommit, file: ChangedFile) -> list[FileAction]:
        """A new file may have been written under a name that was never committed."""
        if file.status != "A":
            return []
        return [
            edit
            for edit in self._uncommitted
            if -CLOCK_SLACK_MS <= commit.authored_at - edit.time <= WINDOW_MS
        ]

    def _old_lines(self, commit: StoredCommit, file: ChangedFile) -> list[LinkedLines]:
        return [
            lines
            for lines in self._linked.get(file.path, ())
            if lines.edited_at < commit.authored_at - WINDOW_MS and lines.commit_hash != commit.hash
        ]

    def _squashed(self, commit: StoredCommit, file: ChangedFile, added: Collection[str]) -> list[FileAction]:
        """Work that was committed on a branch stays that conversation's, however late it is squashed."""
        old = self._old_lines(commit, file)
        checksums = set(map(checksum_of, added)) if old else set()
        by_conversation = defaultdict(list)
        for lines in old:
            by_conversation[lines.conversation_key].append(lines)
        edits = []
        for key, parts in by_conversation.items():
            written = {checksum for lines in parts for checksum in lines.checksums}
            found = len(written & checksums)
            if found == len(written) or (found >= SURE_LINES and found * 3 >= len(written)):
                own = edits_of_conversation(self._store, key, {lines.message_number for lines in parts})
                edits += [edit for edit in own if edit.time < commit.authored_at - WINDOW_MS]
        return [edit for edit in edits if edit.path == file.path]


def _is_mostly_in(edit: FileAction, added: frozenset[str]) -> bool:
    if added and added.isdisjoint(edit.lines.added.all):
        return False
    written = edit.lines.added.distinctive
    found = len(written & added)
    return found >= min(SURE_LINES, len(added)) and found * 2 > len(written)
