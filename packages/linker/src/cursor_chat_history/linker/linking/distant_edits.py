"""Finding the edits in a commit that were made long before it, or to a file of another name."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence

from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS, SURE_LINES, WINDOW_MS, carried_into
from cursor_chat_history.linker.linking.queries import LinkedLines, edit_times, edits_by_key, lines_of_files
from cursor_chat_history.linker.stored_repositories import StoredCommit, commits_changing
from cursor_chat_history.store import ChangedFile, Store
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation


class DistantEdits:
    """Finds such edits for one batch of commits. The rules that every edit meets then have their say."""

    def __init__(self, store: Store, repository_key: int, commits: Collection[StoredCommit]) -> None:
        self._store = store
        latest = max(commit.authored_at for commit in commits)
        paths = {file.path for commit in commits for file in commit.files}
        self._linked: dict[str, list[LinkedLines]] = defaultdict(list)
        for lines in lines_of_files(store, repository_key, paths, edited_before=latest - WINDOW_MS):
            self._linked[lines.path].append(lines)
        adding = [commit for commit in commits if any(file.status == "A" for file in commit.files)]
        self._uncommitted = _uncommitted_edits(store, repository_key, adding)

    def may_be_in(self, commit: StoredCommit) -> bool:
        """Tell whether the commit's diff is worth a look."""
        return any(self._may_be_in_file(commit, file) for file in commit.files)

    def found_in(
        self, commit: StoredCommit, file: ChangedFile, diff: Lines, own: Sequence[FileAction]
    ) -> list[FileAction]:
        """List the distant edits that a file's diff seems to hold, beside the file's `own`."""
        if not self._may_be_in_file(commit, file):
            return []
        added = diff.added.distinctive
        unexplained = added.difference(*(action.lines.added.all for action in own))
        moved = carried_into(file.path, unexplained, self._maybe_moved(commit, file)) if unexplained else []
        known = {action.edit_key for action in own}
        return [edit for edit in moved + self._squashed(commit, file, added) if edit.edit_key not in known]

    def _may_be_in_file(self, commit: StoredCommit, file: ChangedFile) -> bool:
        return bool(self._old_lines(commit, file) or self._maybe_moved(commit, file))

    def _maybe_moved(self, commit: StoredCommit, file: ChangedFile) -> list[FileAction]:
        """List the edits of other files that may have written the lines of a new one."""
        return self._uncommitted.get(commit.hash, []) if file.status == "A" else []

    def _old_lines(self, commit: StoredCommit, file: ChangedFile) -> list[LinkedLines]:
        return [
            lines
            for lines in self._linked.get(file.path, ())
            if lines.edited_at < commit.authored_at - WINDOW_MS and lines.commit_hash != commit.hash
        ]

    def _squashed(self, commit: StoredCommit, file: ChangedFile, added: Collection[str]) -> list[FileAction]:
        """List the old edits whose lines are committed again here.

        Work that was committed on a branch stays that conversation's, however late it is squashed.
        """
        old = self._old_lines(commit, file)
        checksums = set(map(checksum_of, added)) if old else set()
        by_conversation = defaultdict(list)
        for lines in old:
            by_conversation[lines.conversation_key].append(lines)
        edits = []
        for key, parts in by_conversation.items():
            written = {checksum for lines in parts for checksum in lines.checksums}
            found = len(written & checksums)
            if found == len(written) > 0 or (found >= SURE_LINES and found * 3 >= len(written)):
                own = edits_of_conversation(self._store, key, {lines.message_number for lines in parts})
                edits += [edit for edit in own if edit.time < commit.authored_at - WINDOW_MS]
        return [edit for edit in edits if edit.path == file.path]


def _uncommitted_edits(
    store: Store, repository_key: int, commits: Sequence[StoredCommit]
) -> dict[str, list[FileAction]]:
    """Give, for each commit, the edits before it whose own files had not been committed since."""
    if not commits:
        return {}
    since = min(commit.authored_at for commit in commits) - WINDOW_MS
    until = max(commit.authored_at for commit in commits) + CLOCK_SLACK_MS
    edits = edit_times(store, repository_key, since, until)
    times_by_path = defaultdict(list)
    for change in commits_changing(store, {edit.path for edit in edits}, since):
        # After a plain `mv`, `git commit -a` takes only the deletion.
        if change.repository_key == repository_key and not change.is_deletion:
            times_by_path[change.path].append(change.committed_at)
    keys: dict[str, list[int]] = defaultdict(list)
    for edit in edits:
        times = times_by_path[edit.path]
        index = bisect_left(times, edit.time - CLOCK_SLACK_MS)
        next_commit_at = times[index] if index < len(times) else END_OF_TIME_MS
        for commit in commits:
            is_in_window = -CLOCK_SLACK_MS <= commit.authored_at - edit.time <= WINDOW_MS
            if is_in_window and commit.committed_at < next_commit_at:
                keys[commit.hash].append(edit.key)
    wanted = {key for own in keys.values() for key in own}
    by_key = {edit.edit_key: edit for edit in edits_by_key(store, wanted)}
    return {commit_hash: [by_key[key] for key in own] for commit_hash, own in keys.items()}
