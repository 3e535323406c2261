"""Gathering each commit's case from the store and from git."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.attribution.authors import Identity, is_by
from cursor_chat_history.linker.attribution.case import Case, EarlierChange, FileCase
from cursor_chat_history.linker.attribution.commit_evidence import makers
from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS, FOLLOW_UP_MS, WINDOW_MS
from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.linking.distant_edits import DistantEdits
from cursor_chat_history.linker.linking.held_diffs import HeldDiffs
from cursor_chat_history.store import ChangedFile, Store
from cursor_chat_history.store.commits import StoredCommit, commit_times, commits_by_key, former_hashes
from cursor_chat_history.store.links import (
    FileAction,
    RecentConversation,
    claims_on,
    edits_between,
    has_recent_conversations,
    linked_commit_keys,
    paths_edited_between,
    recent_conversations,
    touches_between,
)
from cursor_chat_history.store.repositories import Repository

_Actions: TypeAlias = dict[ChangedFile, list[FileAction]]


class _FileHistory(NamedTuple):
    file: ChangedFile
    actions: list[FileAction]
    """What conversations did to it."""
    ancestors: list[StoredCommit]
    """Those that have changed it since the first of these actions."""


class CaseBuilder:
    """Takes one repository's commits in order of time."""

    def __init__(self, store: Store, repository: Repository, copies: Copies) -> None:
        self._store = store
        self._repository = repository
        self._copies = copies
        self._diffs = HeldDiffs(repository, copies)
        self._around: dict[int, StoredCommit] = {}
        self._edits: dict[int | None, FileAction] = {}

    def expecting(self, batches: Sequence[list[StoredCommit]]) -> AbstractContextManager[None]:
        """Have git work ahead on the diffs that these batches are likely to need."""
        return self._diffs.expecting([commit for batch in batches for commit in self._likely_wanted(batch)])

    def cases(self, commits: list[StoredCommit], *, with_nearby: bool) -> list[Case]:
        """Build the cases. A commit that git has thrown away is left out, so it keeps the links it has."""
        if not commits:
            return []
        cases = self._cases_without_files(commits, with_nearby)
        actions = self._actions_in_window(commits)
        distant = DistantEdits(self._store, self._repository.key, commits)
        linked = linked_commit_keys(self._store, [commit.key for commit in commits])
        # Most commits have nothing to do with any conversation, and git need not be asked about those.
        wanted = {
            case.commit.hash
            for case in cases
            if any(actions[case.commit.hash].values())
            or makers(case)
            or case.commit.key in linked
            or distant.may_be_in(case.commit)
        }
        self._diffs.take_expected([commit.hash for commit in commits])
        gone = self._diffs.load(wanted)
        for commit in commits:
            for file in commit.files:
                lines = self._diffs.lines(commit.hash, file)
                if lines:
                    actions[commit.hash][file] += distant.found_in(commit, file, lines)
        histories = self._file_histories(commits, actions)
        self._diffs.load(
            {ancestor.hash for files in histories.values() for file in files for ancestor in file.ancestors}
        )
        built = [
            replace(case, files=list(self._file_cases(case.commit, histories[case.commit.hash])))
            for case in cases
            if case.commit.hash not in gone
        ]
        self._diffs.make_room(near={commit.hash for commit in self._around.values()})
        return built

    def recent_conversations(self, commit: StoredCommit) -> list[RecentConversation]:
        return recent_conversations(self._store, self._repository.key, commit, FOLLOW_UP_MS)

    def has_recent_conversations(self, commit: StoredCommit) -> bool:
        return has_recent_conversations(self._store, self._repository.key, commit, FOLLOW_UP_MS)

    @cached_property
    def _user(self) -> Identity:
        if not os.path.isdir(self._repository.git_dir):
            return Identity("", "")
        git = Git.of(self._repository)
        return Identity(*(git.text("config", "--default=", f"user.{part}") for part in ("name", "email")))

    def _cases_without_files(self, commits: list[StoredCommit], with_nearby: bool) -> list[Case]:
        former = former_hashes(self._store, [commit.hash for commit in commits])
        every_hash = [*former, *(old for hashes in former.values() for old in hashes)]
        claims = claims_on(self._store, self._repository.key, every_hash, *_span(commits))
        return [
            Case(
                commit,
                files=(),
                claims=claims,
                former_hashes=former[commit.hash],
                recent=self.recent_conversations(commit) if with_nearby else (),
                is_by_user=is_by(commit.author, self._user),
                parents_missing=commit.hash in self._diffs.shallow,
            )
            for commit in commits
        ]

    def _actions_in_window(self, commits: list[StoredCommit]) -> dict[str, _Actions]:
        key = self._repository.key
        since, until = _span(commits)
        paths = {name for commit in commits for file in commit.files for name in _names(file)}
        edits = edits_between(self._store, key, paths, since - WINDOW_MS, until + WINDOW_MS)
        # Most were in the last batch's window too, and have had their lines worked out.
        self._edits = {edit.edit_key: self._edits.get(edit.edit_key, edit) for edit in edits}
        actions = list(self._edits.values())
        actions += touches_between(self._store, key, paths, since - WINDOW_MS, until)
        by_path = defaultdict(list)
        for action in actions:
            by_path[action.path].append(action)
        return {
            commit.hash: {
                file: [
                    action
                    for name in _names(file)
                    for action in by_path[name]
                    if _is_in_window(action, commit)
                ]
                for file in commit.files
            }
            for commit in commits
        }

    def _file_histories(
        self, commits: list[StoredCommit], actions: dict[str, _Actions]
    ) -> dict[str, list[_FileHistory]]:
        _, until = _span(commits)
        times = (
            action.time for files in actions.values() for on_file in files.values() for action in on_file
        )
        near = commit_times(
            self._store, self._repository.key, min(times, default=until) - CLOCK_SLACK_MS, until
        )
        unread = commits_by_key(self._store, near.keys() - self._around.keys())
        known = self._around | {commit.key: commit for commit in unread}
        self._around = {key: known[key] for key in near}
        by_hash = {commit.hash: commit for commit in self._around.values()}
        return {commit.hash: _histories_of(commit, actions[commit.hash], by_hash) for commit in commits}

    def _likely_wanted(self, commits: list[StoredCommit]) -> list[str]:
        if not commits:
            return []
        since, until = _span(commits)
        edited = paths_edited_between(self._store, self._repository.key, since - WINDOW_MS, until)
        return [commit.hash for commit in commits if any(file.path in edited for file in commit.files)]

    def _file_cases(self, commit: StoredCommit, histories: list[_FileHistory]) -> Iterator[FileCase]:
        for file, actions, ancestors in histories:
            lines = self._diffs.lines(commit.hash, file)
            if self._copies.may_hold_timeline(file.path):  # only notes that somebody wrote there are evidence
                actions = [action for action in actions if action.has_text]
                if not (lines and (lines.added.all or lines.removed.all)):
                    continue
            if lines:
                actions = [action.seen_against(*lines.texts) for action in actions]
            earlier = [
                EarlierChange(ancestor.authored_at, self._diffs.lines(ancestor.hash, theirs))
                for ancestor in ancestors
                for theirs in ancestor.files
                if theirs.path in _names(file)
            ]
            yield FileCase(file.path, file.status == "D", lines, actions, earlier)


def _span(commits: Sequence[StoredCommit]) -> tuple[int, int]:
    times = [time for commit in commits for time in (commit.authored_at, commit.committed_at)]
    return min(times) - CLOCK_SLACK_MS, max(times) + CLOCK_SLACK_MS


def _names(file: ChangedFile) -> tuple[str, ...]:
    return (file.path, file.old_path) if file.old_path else (file.path,)


def _histories_of(
    commit: StoredCommit, actions: _Actions, nearby: dict[str, StoredCommit]
) -> list[_FileHistory]:
    work_began: dict[str, int] = {}
    for file, on_file in actions.items():
        if on_file:
            work_began |= dict.fromkeys(_names(file), min(action.time for action in on_file))
    changed_by = _ancestors_changing(commit, work_began, nearby)
    return [
        _FileHistory(file, on_file, [ancestor for name in _names(file) for ancestor in changed_by[name]])
        for file, on_file in actions.items()
    ]


def _is_in_window(action: FileAction, commit: StoredCommit) -> bool:
    until = commit.committed_at + CLOCK_SLACK_MS
    if action.undated:  # it has the time when its conversation ended
        until += WINDOW_MS
    return commit.authored_at - WINDOW_MS <= action.time <= until


def _ancestors_changing(
    commit: StoredCommit, work_began: dict[str, int], nearby: dict[str, StoredCommit]
) -> dict[str, list[StoredCommit]]:
    """Give, for each path, the ancestors that changed it after work on it began."""
    changed_by: dict[str, list[StoredCommit]] = defaultdict(list)
    if not work_began:
        return changed_by
    earliest = min(work_began.values()) - CLOCK_SLACK_MS
    pending = list(commit.parents)
    seen = set()
    while pending:
        ancestor = nearby.get(pending.pop())
        if ancestor is None or ancestor.key in seen or ancestor.committed_at < earliest:
            continue
        seen.add(ancestor.key)
        pending += ancestor.parents
        for file in ancestor.files:
            if file.path in work_began and work_began[file.path] <= ancestor.authored_at + CLOCK_SLACK_MS:
                changed_by[file.path].append(ancestor)
    return changed_by
