"""Gathering each commit's case from the store and from git."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import Diff, DiffPrefetcher, read_diffs
from cursor_chat_history.linker.git.log import existing_commits, shallow_commits
from cursor_chat_history.linker.linking.branch_moves import BranchMoves
from cursor_chat_history.linker.linking.distant_edits import DistantEdits
from cursor_chat_history.linker.linking.evidence import (
    CLOCK_SLACK_MS,
    FOLLOW_UP_MS,
    WINDOW_MS,
    Case,
    EarlierChange,
    FileCase,
    GitIdentity,
    claims_to_commit,
    is_by,
    with_work_moved_out,
)
from cursor_chat_history.linker.linking.moved_lines import MovedLines, lines_from, with_restored_lines
from cursor_chat_history.linker.linking.queries import (
    Choice,
    RecentConversation,
    choices_on,
    claims_on,
    commit_times,
    edits_between,
    has_recent_conversations,
    last_deletion,
    linked_commit_keys,
    paths_edited_between,
    recent_conversations,
    renames_between,
    touches_between,
    were_changed_together,
)
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.stored_repositories import StoredCommit, commits_by_key, former_hashes
from cursor_chat_history.store import ChangedFile, Store
from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation
from cursor_chat_history.store.read.repositories import Repository

_Actions: TypeAlias = dict[ChangedFile, list[FileAction]]
_Moved: TypeAlias = dict[int | None, set[str]]

_COMMITS_KEPT = 500
_CHARACTERS_KEPT = 8 * 2**20


class _FileHistory(NamedTuple):
    """A file that a commit changed, with what happened to it before."""

    file: ChangedFile
    actions: list[FileAction]
    """What conversations did to it."""
    ancestors: list[StoredCommit]
    """Those that have changed it since the first of these actions."""
    deletions: Sequence[StoredCommit] = ()
    """If it is new, the last commit that deleted a file of its name."""


class CaseBuilder:
    """Builds the cases of one repository's commits. Give it the batches in order of time."""

    def __init__(self, store: Store, repository: Repository, listener: SyncListener) -> None:
        self._store = store
        self._repository = repository
        self._listener = listener
        self._diffs = _DiffCache(repository, listener)
        self._around: dict[int, StoredCommit] = {}
        self._needed: set[int] = set()
        self._edits: dict[int | None, FileAction] = {}
        self._moved = MovedLines(store, repository.key)

    def expecting(self, batches: Sequence[list[StoredCommit]]) -> AbstractContextManager[None]:
        """Have git work ahead on the diffs that these batches are likely to need."""
        return self._diffs.expecting([commit for batch in batches for commit in self._likely_wanted(batch)])

    def cases(self, commits: list[StoredCommit], *, with_nearby: bool) -> list[Case]:
        """Build the cases. A commit that git has thrown away is left out, so it keeps the links it has."""
        if not commits:
            return []
        commits = self._with_former_names(commits)
        cases = self._cases_without_files(commits, with_nearby)
        actions = self._actions_in_window(commits)
        distant = DistantEdits(self._store, self._repository.key, commits)
        linked = linked_commit_keys(self._store, [commit.key for commit in commits])
        for case in cases:
            self._add_edits_linked_by_hand(case, actions[case.commit.hash])
        self._diffs.take_expected([commit.hash for commit in commits])
        squashed = self._moved_on_branches(commits)
        # Most commits have nothing to do with any conversation, and git need not be asked about those.
        wanted = {
            case.commit.hash
            for case in cases
            if any(actions[case.commit.hash].values())
            or claims_to_commit(case)
            or case.commit.key in linked
            or distant.may_be_in(case.commit)
            or any(squashed[case.commit.hash].values())
        }
        gone = self._diffs.load(wanted)
        moved = {
            commit.hash: self._add_moved_edits(commit, actions[commit.hash], distant, squashed[commit.hash])
            for commit in commits
        }
        histories = self._file_histories(cases, actions)
        self._diffs.load(
            {
                earlier.hash
                for files in histories.values()
                for file in files
                for earlier in (*file.ancestors, *file.deletions)
            }
        )
        built = []
        for case in (case for case in cases if case.commit.hash not in gone):
            files = self._file_cases(case.commit, histories[case.commit.hash], moved[case.commit.hash])
            built.append(replace(case, files=with_work_moved_out(list(files))))
        self._around = {key: self._around[key] for key in self._needed}
        self._needed = set()
        self._diffs.make_room(near={commit.hash for commit in self._around.values()})
        return built

    def recent_conversations(self, commit: StoredCommit) -> list[RecentConversation]:
        """List the conversations that the commit could be a follow-up to."""
        return recent_conversations(self._store, self._repository.key, commit, FOLLOW_UP_MS)

    def has_recent_conversations(self, commit: StoredCommit) -> bool:
        return has_recent_conversations(self._store, self._repository.key, commit, FOLLOW_UP_MS)

    @cached_property
    def _user(self) -> GitIdentity:
        if not os.path.isdir(self._repository.git_dir):
            return GitIdentity("", "")
        git = Git.of(self._repository)
        return GitIdentity(*(git.text("config", "--default=", f"user.{part}") for part in ("name", "email")))

    def _with_former_names(self, commits: list[StoredCommit]) -> list[StoredCommit]:
        """Give each changed file the name that it had until lately. Work on a branch may have used that."""
        since, until = _time_span(commits)
        paths = {file.path for commit in commits for file in commit.files}
        renames = renames_between(self._store, self._repository.key, paths, since - WINDOW_MS, until)

        def named(file: ChangedFile, commit: StoredCommit) -> ChangedFile:
            for rename in renames if file.status == "M" else ():
                is_recent = commit.authored_at - WINDOW_MS <= rename.committed_at <= commit.committed_at
                if rename.path == file.path and is_recent:
                    return file._replace(old_path=rename.old_path)
            return file

        return [commit._replace(files=[named(file, commit) for file in commit.files]) for commit in commits]

    def _cases_without_files(self, commits: list[StoredCommit], with_nearby: bool) -> list[Case]:
        former = former_hashes(self._store, [commit.hash for commit in commits])
        every_hash = [*former, *(old for hashes in former.values() for old in hashes)]
        claims = claims_on(self._store, self._repository.key, every_hash, *_time_span(commits))
        choices = choices_on(self._store, every_hash)
        return [
            Case(
                commit,
                files=(),
                claims=claims,
                former_hashes=former[commit.hash],
                recent=self.recent_conversations(commit) if with_nearby else (),
                is_by_user=is_by(commit.author, self._user),
                parents_missing=commit.hash in self._diffs.shallow,
                choices=_nearest_choices(choices, [commit.hash, *former[commit.hash]]),
            )
            for commit in commits
        ]

    def _add_edits_linked_by_hand(self, case: Case, actions: _Actions) -> None:
        """Add the edits of the conversations that the user linked, however old and from whichever folder."""
        for key in case.linked_by_hand:
            edits = [
                edit
                for edit in edits_of_conversation(self._store, key)
                if edit.undated or edit.time <= case.commit.committed_at + CLOCK_SLACK_MS
            ]
            for file, on_file in actions.items():
                known = {action.edit_key for action in on_file}
                on_file += [
                    replace(edit, path=file.path)
                    for edit in edits
                    if edit.edit_key not in known and _may_be_of(edit, file)
                ]

    def _moved_on_branches(self, commits: list[StoredCommit]) -> dict[str, _Actions]:
        """Give, for each commit, the edits whose lines were moved to its files outside its history."""
        since, until = _time_span(commits)
        key = self._repository.key
        edited = paths_edited_between(self._store, key, since - 2 * WINDOW_MS, until)
        paths = {file.path for commit in commits for file in commit.files}
        span = since - WINDOW_MS, until
        # A busy repository has thousands of commits in that span, so they are read only if need be.
        may_have_moved = edited and were_changed_together(self._store, key, edited, paths, span)
        around = list(self._commits_between(*span).values()) if may_have_moved else []
        moves = BranchMoves(around, edited, self._moved, self._diffs.lines)
        self._diffs.load(
            {mover for commit in commits for file in commit.files for mover in moves.movers(commit, file)}
        )
        return {
            commit.hash: {file: moves.edits_in(commit, file) for file in commit.files} for commit in commits
        }

    def _add_moved_edits(
        self, commit: StoredCommit, actions: _Actions, distant: DistantEdits, squashed: _Actions
    ) -> dict[ChangedFile, _Moved]:
        """Add the edits that were made long before or in other files, and give what each edit only moved."""
        diff = {file: lines for file in commit.files if (lines := self._diffs.lines(commit.hash, file))}
        moved = {}
        for file, lines in diff.items():
            own = actions[file]
            own += distant.found_in(commit, file, lines, own)
            if not (own or squashed[file]):
                continue
            elsewhere = partial(_removing_elsewhere, diff, file)
            if squashed[file]:
                # A commit that makes the move itself is no squash of it.
                new = lines.added.all - lines_from(elsewhere(), lines)
                known = {action.edit_key for action in own}
                brought = {
                    edit.edit_key: edit for edit in squashed[file] if edit.lines.added.distinctive & new
                }
                own += [edit for key, edit in brought.items() if key not in known]
            actions[file], moved[file] = self._moved.completed(lines, own, elsewhere)
        return moved

    def _actions_in_window(self, commits: list[StoredCommit]) -> dict[str, _Actions]:
        """Give, for each commit, what conversations did to its files around its time."""
        key = self._repository.key
        since, until = _time_span(commits)
        paths = {name for commit in commits for file in commit.files for name in _paths_of(file)}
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
                    for name in _paths_of(file)
                    for action in by_path[name]
                    if _is_in_window(action, commit)
                ]
                for file in commit.files
            }
            for commit in commits
        }

    def _file_histories(
        self, cases: list[Case], actions: dict[str, _Actions]
    ) -> dict[str, list[_FileHistory]]:
        _, until = _time_span([case.commit for case in cases])
        times = (
            action.time for files in actions.values() for on_file in files.values() for action in on_file
        )
        by_hash = self._commits_between(min(times, default=until) - CLOCK_SLACK_MS, until)
        return {
            case.commit.hash: [
                history._replace(deletions=self._last_deletion(history))
                for history in _histories_of(case, actions[case.commit.hash], by_hash)
            ]
            for case in cases
        }

    def _commits_between(self, since: int, until: int) -> dict[str, StoredCommit]:
        """Give the commits of a span by hash. They are kept until the next batch that has no need of them."""
        near = commit_times(self._store, self._repository.key, since, until)
        unread = commits_by_key(self._store, near.keys() - self._around.keys())
        self._around |= {commit.key: commit for commit in unread}
        self._needed.update(near)
        return {self._around[key].hash: self._around[key] for key in near}

    def _last_deletion(self, history: _FileHistory) -> list[StoredCommit]:
        if history.file.status != "A" or not history.actions:
            return []
        until = max(action.time for action in history.actions)
        return last_deletion(self._store, self._repository.key, history.file.path, until)

    def _likely_wanted(self, commits: list[StoredCommit]) -> list[str]:
        if not commits:
            return []
        _, until = _time_span(commits)
        edited = paths_edited_between(self._store, self._repository.key, 0, until)  # a squash has old edits
        return [commit.hash for commit in commits if any(file.path in edited for file in commit.files)]

    def _file_cases(
        self, commit: StoredCommit, histories: list[_FileHistory], moved: dict[ChangedFile, _Moved]
    ) -> Iterator[FileCase]:
        for file, actions, ancestors, deletions in histories:
            lines = self._diffs.lines(commit.hash, file)
            if self._listener.may_hold_timeline(file.path):
                # Only notes that somebody wrote there are evidence.
                actions = [action for action in actions if action.has_text]
                if not (lines and (lines.added.all or lines.removed.all)):
                    continue
            if lines:
                actions = [action.seen_against(*lines.texts) for action in actions]
            earlier = self._changes_to(file, ancestors)
            case = FileCase(
                file.path,
                file.status == "D",
                lines,
                actions,
                earlier,
                file.status == "A",
                moved.get(file, {}),
            )
            changes = [*earlier, *self._changes_to(file, deletions)]
            yield with_restored_lines(case, changes, commit.hash, partial(self._texts_of, file.path))

    def _texts_of(self, path: str, revision: str) -> list[str]:
        return committed_lines(Git.of(self._repository), revision, path)

    def _changes_to(self, file: ChangedFile, commits: Sequence[StoredCommit]) -> list[EarlierChange]:
        paths = _paths_of(file)
        return [
            EarlierChange(commit.authored_at, self._diffs.lines(commit.hash, theirs), f"{commit.hash}^")
            for commit in commits
            for theirs in commit.files
            if theirs.path in paths
        ]


class _DiffCache:
    """Gets from git the diffs that linking works with, and keeps only so many."""

    def __init__(self, repository: Repository, listener: SyncListener) -> None:
        self.shallow = shallow_commits(repository.git_dir)
        """The commits whose parents this clone lacks. They have no diff."""
        self._repository = repository
        self._listener = listener
        self._diffs: dict[str, Diff] = {}
        self._prefetcher: DiffPrefetcher | None = None

    @contextmanager
    def expecting(self, hashes: Sequence[str]) -> Iterator[None]:
        """Have git work ahead on these, which `take_expected` will ask for in this order."""
        readable = [commit for commit in dict.fromkeys(hashes) if commit not in self.shallow]
        self._prefetcher = DiffPrefetcher(Git.of(self._repository), readable)
        with closing(self._prefetcher):
            yield

    def take_expected(self, hashes: Collection[str]) -> None:
        """Keep the diffs that git has worked ahead on, up to the last of these."""
        if self._prefetcher:
            self._keep(self._prefetcher.take(hashes))

    def load(self, wanted: set[str]) -> set[str]:
        """Read the diffs that are not yet kept. Returns the commits that the repository no longer has."""
        git = Git.of(self._repository)
        unread = wanted - self._diffs.keys()
        if not unread:
            return set()
        gone = unread - existing_commits(git, unread) if os.path.isdir(self._repository.git_dir) else unread
        self._keep(read_diffs(git, sorted(unread - self.shallow - gone)))
        return gone

    def lines(self, commit_hash: str, file: ChangedFile) -> Lines | None:
        """Give a commit's change to one file. None if it was not loaded, or cannot be had."""
        lines = self._diffs.get(commit_hash, {}).get(file.path)
        if lines is None and file.status == "R":
            return Lines("", "")  # it was only renamed
        return lines

    def make_room(self, near: Collection[str]) -> None:
        """Drop diffs other than the near ones.

        A squash may call the others back, so the latest of those are kept as mere text.
        """
        far = [commit for commit in reversed(self._diffs) if commit not in near]
        room = _CHARACTERS_KEPT
        for position, commit in enumerate(far):
            diff = self._diffs[commit]
            room -= sum(len(text) for lines in diff.values() for text in lines.texts)
            if room > 0 and position < _COMMITS_KEPT:
                self._diffs[commit] = {path: Lines(*lines.texts) for path, lines in diff.items()}
            else:
                del self._diffs[commit]

    def _keep(self, diffs: dict[str, Diff]) -> None:
        for commit, diff in diffs.items():
            self._diffs[commit] = {path: self._hand_written(path, lines) for path, lines in diff.items()}

    def _hand_written(self, path: str, lines: Lines) -> Lines:
        """Leave a generated timeline out of a file's change."""
        if not self._listener.may_hold_timeline(path):
            return lines
        return Lines(*map(self._listener.without_timeline, lines.texts))


def _time_span(commits: Sequence[StoredCommit]) -> tuple[int, int]:
    times = [time for commit in commits for time in (commit.authored_at, commit.committed_at)]
    return min(times) - CLOCK_SLACK_MS, max(times) + CLOCK_SLACK_MS


def _paths_of(file: ChangedFile) -> tuple[str, ...]:
    return (file.path, file.old_path) if file.old_path else (file.path,)


def _removing_elsewhere(diff: dict[ChangedFile, Lines], file: ChangedFile) -> list[Lines]:
    return [lines for other, lines in diff.items() if other != file and lines.texts[1]]


def _may_be_of(edit: FileAction, file: ChangedFile) -> bool:
    """Tell whether an edit has the file's path. One in no known repository has only its absolute path."""
    if edit.repository_key:
        return edit.path in _paths_of(file)
    return edit.path.endswith(tuple(f"/{path}" for path in _paths_of(file)))


def _nearest_choices(choices: Sequence[Choice], hashes: Sequence[str]) -> list[Choice]:
    """Pick for each conversation the choice on the first of these commits that has one."""
    nearest: dict[int, Choice] = {}
    for commit_hash in hashes:
        for choice in choices:
            if choice.commit_hash == commit_hash:
                nearest.setdefault(choice.conversation_key, choice)
    return list(nearest.values())


def _is_in_window(action: FileAction, commit: StoredCommit) -> bool:
    until = commit.committed_at + CLOCK_SLACK_MS
    if action.undated:  # it has the time when its conversation ended
        until += WINDOW_MS
    return commit.authored_at - WINDOW_MS <= action.time <= until


def _histories_of(case: Case, actions: _Actions, nearby: dict[str, StoredCommit]) -> list[_FileHistory]:
    work_began: dict[str, int] = {}
    for file, on_file in actions.items():
        if on_file:
            work_began |= dict.fromkeys(_paths_of(file), min(action.time for action in on_file))
    changed_by = _ancestors_changing(case, work_began, nearby)
    return [
        _FileHistory(file, on_file, [ancestor for name in _paths_of(file) for ancestor in changed_by[name]])
        for file, on_file in actions.items()
    ]


def _ancestors_changing(
    case: Case, work_began: dict[str, int], nearby: dict[str, StoredCommit]
) -> dict[str, list[StoredCommit]]:
    """Give, for each path, the ancestors that changed it after work on it began."""
    changed_by: dict[str, list[StoredCommit]] = defaultdict(list)
    if not work_began:
        return changed_by
    earliest = min(work_began.values()) - CLOCK_SLACK_MS
    pending = list(case.commit.parents)
    seen = set()
    while pending:
        ancestor = nearby.get(pending.pop())
        if ancestor is None or ancestor.key in seen or ancestor.committed_at < earliest:
            continue
        seen.add(ancestor.key)
        pending += ancestor.parents
        if ancestor.hash in case.former_hashes:  # it was reverted, and its work now comes again
            continue
        for file in ancestor.files:
            if file.path in work_began and work_began[file.path] <= ancestor.authored_at + CLOCK_SLACK_MS:
                changed_by[file.path].append(ancestor)
    return changed_by
