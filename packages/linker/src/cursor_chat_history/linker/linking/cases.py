"""Gathering each commit's case from the store and from git."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.attribution.authors import Identity, is_by
from cursor_chat_history.linker.attribution.case import Case, EarlierChange, FileCase
from cursor_chat_history.linker.attribution.commit_evidence import makers
from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS, FOLLOW_UP_MS, WINDOW_MS
from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.commit_log import existing_commits, shallow_commits
from cursor_chat_history.linker.git.diffs import Diff, read_diffs
from cursor_chat_history.linker.git.diffs_ahead import DiffsAhead
from cursor_chat_history.linker.linking.distant_edits import DistantEdits
from cursor_chat_history.store import ChangedFile, Store
from cursor_chat_history.store.commits import StoredCommit, commit_times, commits_by_key, former_hashes
from cursor_chat_history.store.links import (
    FileAction,
    RecentConversation,
    claims_on,
    edits_between,
    linked_commit_keys,
    paths_edited_between,
    recent_conversations,
    touches_between,
)
from cursor_chat_history.store.repositories import Repository
from cursor_chat_history.store.text import Lines

_Actions: TypeAlias = dict[ChangedFile, list[FileAction]]


class _FileHistory(NamedTuple):
    file: ChangedFile
    actions: list[FileAction]
    """What conversations did to it."""
    ancestors: list[StoredCommit]
    """Those that have changed it since the first of these actions."""


class CaseBuilder:
    """Takes one repository's commits in order of time, keeping only the diffs that are still near."""

    def __init__(self, store: Store, repository: Repository, copies: Copies) -> None:
        self._store = store
        self._repository = repository
        self._copies = copies
        self._shallow = shallow_commits(repository.git_dir)
        self._diffs: dict[str, Diff] = {}
        self._around: dict[int, StoredCommit] = {}
        self._ahead: DiffsAhead | None = None

    def cases(
        self, commits: list[StoredCommit], *, with_nearby: bool, upcoming: Sequence[StoredCommit] = ()
    ) -> list[Case]:
        """Build the cases. A commit that git has thrown away is left out, so it keeps the links it has."""
        self._read_ahead(upcoming)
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
        gone = self._load_diffs(wanted)
        for commit in commits:
            for file in commit.files:
                lines = self._lines(commit, file)
                if lines:
                    actions[commit.hash][file] += distant.found_in(commit, file, lines)
        histories = self._file_histories(commits, actions)
        self._load_diffs(
            {ancestor.hash for files in histories.values() for file in files for ancestor in file.ancestors}
        )
        built = [
            replace(case, files=list(self._file_cases(case.commit, histories[case.commit.hash])))
            for case in cases
            if case.commit.hash not in gone
        ]
        near = {commit.hash for commit in self._around.values()}
        self._diffs = {commit: diff for commit, diff in self._diffs.items() if commit in near}
        return built

    def recent_conversations(self, commit: StoredCommit) -> list[RecentConversation]:
        return recent_conversations(self._store, self._repository.key, commit, FOLLOW_UP_MS)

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
                parents_missing=commit.hash in self._shallow,
            )
            for commit in commits
        ]

    def _actions_in_window(self, commits: list[StoredCommit]) -> dict[str, _Actions]:
        key = self._repository.key
        since, until = _span(commits)
        paths = {name for commit in commits for file in commit.files for name in _names(file)}
        actions = edits_between(self._store, key, paths, since - WINDOW_MS, until + WINDOW_MS)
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

    def _read_ahead(self, upcoming: Sequence[StoredCommit]) -> None:
        """Take what git has worked out for this batch, and start it on the next."""
        finished = self._ahead
        self._ahead = None
        if upcoming:
            since, until = _span(upcoming)
            edited = paths_edited_between(self._store, self._repository.key, since - WINDOW_MS, until)
            likely = {commit.hash for commit in upcoming if any(file.path in edited for file in commit.files)}
            if likely:
                self._ahead = DiffsAhead(Git.of(self._repository), sorted(likely - self._shallow))
        if finished:
            self._keep(finished.take())

    def _load_diffs(self, wanted: set[str]) -> set[str]:
        """Returns those that the repository no longer has."""
        git = Git.of(self._repository)
        unread = wanted - self._diffs.keys()
        if not unread:
            return set()
        gone = unread - existing_commits(git, unread) if os.path.isdir(self._repository.git_dir) else unread
        self._keep(read_diffs(git, sorted(unread - self._shallow - gone)))
        return gone

    def _keep(self, diffs: dict[str, Diff]) -> None:
        for commit, diff in diffs.items():
            self._diffs[commit] = {path: self._hand_written(path, lines) for path, lines in diff.items()}

    def _hand_written(self, path: str, lines: Lines) -> Lines:
        if not self._copies.may_hold_timeline(path):
            return lines
        without_timeline = self._copies.without_timeline
        return Lines(without_timeline(lines.added.text), without_timeline(lines.removed.text))

    def _file_cases(self, commit: StoredCommit, histories: list[_FileHistory]) -> Iterator[FileCase]:
        for file, actions, ancestors in histories:
            lines = self._lines(commit, file)
            if self._copies.may_hold_timeline(file.path):  # only notes that somebody wrote there are evidence
                actions = [action for action in actions if action.has_text]
                if not (lines and (lines.added.all or lines.removed.all)):
                    continue
            if lines:
                actions = [action.seen_against(lines.added.text, lines.removed.text) for action in actions]
            earlier = [
                EarlierChange(ancestor.authored_at, self._lines(ancestor, theirs))
                for ancestor in ancestors
                for theirs in ancestor.files
                if theirs.path in _names(file)
            ]
            yield FileCase(file.path, file.status == "D", lines, actions, earlier)

    def _lines(self, commit: StoredCommit, file: ChangedFile) -> Lines | None:
        lines = self._diffs.get(commit.hash, {}).get(file.path)
        if lines is None and file.status == "R":
            return Lines("", "")  # it was only renamed
        return lines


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
