"""Assigning to a repository the work that was done in a folder which is not there.

The folder may be a deleted worktree, a moved project, or in a container or on another machine. It is taken
for a checkout of a repository only on evidence: git still lists it as a worktree, a commit made there is in
the repository, or lines written there were committed to the same paths.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout, registered_worktrees
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import Diff, read_diffs
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS, WINDOW_MS
from cursor_chat_history.linker.repositories.clones import is_same_project
from cursor_chat_history.linker.repositories.files import FileAssignment, assign_files
from cursor_chat_history.linker.stored_repositories import (
    all_repositories,
    commits_changing,
    followed_repositories,
    known_history,
)
from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.edits import IS_OWN, FileAction, edits_where
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database, Sql, read, under

_COMMITS_TRIED = 20
_PROVING_LINES = 2
_MOST_LINES_NEEDED = 20


class _Guess(NamedTuple):
    """A missing folder, and a repository that it may have been a checkout of."""

    top: str
    repository_key: int


class _Trial(NamedTuple):
    """An edit, and a commit of the same path soon after it."""

    commit_hash: str
    path: str
    edit: FileAction


class _CommitFolder(NamedTuple):
    """A folder where a conversation made a commit."""

    folder: str
    repository_key: int
    """Of a repository that has the commit."""


def adopt_lost_checkouts(store: Store, earliest_change: int) -> None:
    """Assign the files of missing folders to the repositories that those were checkouts of."""
    since = earliest_change - WINDOW_MS
    followed = followed_repositories(store)
    present = {repository.key: repository for repository in followed if os.path.isdir(repository.git_dir)}
    gone = [repository.key for repository in followed if repository.key not in present]
    if not present:
        return
    repository_keys: dict[str, int] = {}
    for repository in present.values():
        repository_keys |= dict.fromkeys(
            filter(_is_lost, registered_worktrees(repository.git_dir)), repository.key
        )
    files = [
        location
        for location in _never_committed_files(store, gone, since)
        if not _is_in_any(location, repository_keys)
    ]
    repository_keys |= _repositories_by_lines(store, files, present, since)
    for folder, key in _unassigned_commit_folders(store, gone, since):
        if key in present and _is_lost(folder) and not _is_in_any(folder, repository_keys):
            repository_keys[folder] = key
    for top, key in sorted(repository_keys.items()):
        if _was_another_project(store, top, present[key]):
            continue
        inside = _files_under(store, top).items()
        assign_files(
            store, [FileAssignment(file, key, top, location[len(top) + 1 :]) for file, location in inside]
        )


def _was_another_project(store: Store, folder: str, repository: Repository) -> bool:
    """Tell whether the folder is known to have held a different project.

    Work that was done in a starter is in every project that began from it.
    """
    checkout = Checkout(repository.top, repository.git_dir)
    return any(
        not is_same_project(checkout, known_history(store, known.key), has_its_work=True)
        for known in all_repositories(store)
        if known.tips and known.top == folder and known.key != repository.key
    )


def _is_lost(folder: str) -> bool:
    return not os.path.isdir(folder)


def _is_in_any(location: str, folders: Iterable[str]) -> bool:
    return any(is_within(location, folder) for folder in folders)


def _splits(location: str) -> Iterator[tuple[str, str]]:
    """Give every way to read a location as a missing top folder and a path below it."""
    cut = location.rfind("/")
    while cut > 0 and _is_lost(location[:cut]):
        yield location[:cut], location[cut + 1 :]
        cut = location.rfind("/", 0, cut)


def _repositories_by_lines(
    store: Store, locations: list[str], present: dict[int, Repository], since: int
) -> dict[str, int]:
    """Give each missing folder the repository that committed its lines.

    Of folders that lie inside each other, the best proven wins.
    """
    proof = {
        guess: _proving_lines(present[guess.repository_key], trials)
        for guess, trials in _trials(store, locations, present, since).items()
        # A folder's `package.json` may have much in common with the one at the top.
        if not _is_folder_of_checkout(store, guess.top, guess.repository_key)
    }
    repository_keys: dict[str, int] = {}
    for guess in sorted(proof, key=lambda guess: (-proof[guess], guess)):
        overlaps = any(
            is_within(guess.top, taken) or is_within(taken, guess.top) for taken in repository_keys
        )
        if proof[guess] and not overlaps:
            repository_keys[guess.top] = guess.repository_key
    return repository_keys


def _trials(
    store: Store, locations: list[str], present: dict[int, Repository], since: int
) -> dict[_Guess, list[_Trial]]:
    """Pair the edits of these files with commits of the same path soon after, for each guess."""
    splits = [split for location in locations for split in _splits(location)]
    commits = defaultdict(list)
    for commit in commits_changing(store, {path for _, path in splits}, since):
        if commit.repository_key in present:
            commits[commit.path].append(commit)
    trials = defaultdict(list)
    for top, path in splits:
        if path not in commits:
            continue
        for edit in edits_at(store, f"{top}/{path}", since):
            for commit in commits[path]:
                if -CLOCK_SLACK_MS <= commit.committed_at - edit.time <= WINDOW_MS:
                    trials[_Guess(top, commit.repository_key)].append(_Trial(commit.commit_hash, path, edit))
    return trials


def _proving_lines(repository: Repository, trials: list[_Trial]) -> int:
    """Count the written lines that were committed. 0 if they are too few to prove anything."""
    hashes = list(dict.fromkeys(trial.commit_hash for trial in trials))[:_COMMITS_TRIED]
    diffs = read_diffs(Git.of(repository), hashes).values()
    written = {(trial.path, line) for trial in trials for line in trial.edit.lines.added.distinctive}
    found = sum(any(_adds_line(diff, path, line) for diff in diffs) for path, line in written)
    # Projects share boilerplate, so a good part of what was written there must have arrived.
    needed = max(min(_PROVING_LINES, len(written)), min(len(written) / 3, _MOST_LINES_NEEDED))
    return found if found >= needed else 0


def _adds_line(diff: Diff, path: str, line: str) -> bool:
    return path in diff and (line in diff[path].added.all or bool(diff[path].added.rewrapped_among([line])))


def _files_under(store: Database, folder: str) -> dict[int, str]:
    with read(store) as transaction:
        query = "SELECT key, location FROM files WHERE :is_inside"
        return transaction.mapping(int, str, query, is_inside=under("location", folder))


def _is_folder_of_checkout(store: Database, folder: str, repository_key: int) -> bool:
    """Tell whether the repository has committed a file of the folder, under a path that names the folder."""
    with read(store) as transaction:
        return transaction.exists(
            """SELECT 1
            FROM files
            WHERE :is_inside AND repository_key = :repository AND length(checkout) < length(:folder)
            AND EXISTS (SELECT 1 FROM commit_files WHERE path = files.path)""",
            is_inside=under("location", folder),
            repository=repository_key,
            folder=folder,
        )


def _never_committed_files(store: Database, gone_repositories: Collection[int], since: int) -> list[str]:
    """List files edited since then that no existing repository has committed under the path we have."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT location
            FROM files
            WHERE key IN (
                SELECT file_key
                FROM conversations
                CROSS JOIN conversation_files ON conversation_key = conversations.key
                WHERE updated_at >= :since AND kind = 'edited')
            AND (repository_key IS NULL
                OR repository_key IN :gone
                OR NOT EXISTS (SELECT 1 FROM commit_files WHERE path = files.path))""",
            gone=gone_repositories,
            since=since,
        )


def _unassigned_commit_folders(
    store: Database, gone_repositories: Collection[int], since: int
) -> list[_CommitFolder]:
    """List folders in no existing repository where a conversation made a commit that we have."""
    with read(store) as transaction:
        return transaction.rows(
            _CommitFolder,
            """SELECT DISTINCT location AS folder, holder.repository_key
            FROM commit_claims
            CROSS JOIN files ON files.key = folder_key
            CROSS JOIN commits ON commit_hash BETWEEN hash AND hash || 'g'
            CROSS JOIN repository_commits AS holder ON commit_key = commits.key
            WHERE ended_at >= :since AND (files.repository_key IS NULL OR files.repository_key IN :gone)
            ORDER BY folder, holder.repository_key""",
            gone=gone_repositories,
            since=since,
        )


def edits_at(store: Database, location: str, since: int) -> list[FileAction]:
    """List the edits of a file by its absolute name, whichever repository it is taken to be in."""
    condition = Sql(f"{IS_OWN} AND location = :location AND time >= :since", location=location, since=since)
    return edits_where(store, condition)
