"""Work done in a folder that is not there: a deleted worktree, a moved project, a container, another machine.

Such a folder is taken for a checkout of a repository only on evidence: git still lists it as a worktree, a
commit made there is in the repository, or lines written there were committed to the same paths.
"""

# MERGED linker.repositories.lost_checkouts: Work done in a folder that is not there: a deleted worktree, a moved project, a container, another machine.
# MERGED   Such a folder is taken for a checkout of a repository only on evidence: git still lists it as a worktree, a
# MERGED   commit made there is in the repository, or lines written there were committed to the same paths.
# MERGED store.repositories.unplaced: Files and folders that are in no repository yet, or whose place in one is in doubt.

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
from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.commits import commits_changing
from cursor_chat_history.store.read.edits import FileAction, edits_at
from cursor_chat_history.store.read.repositories import (
    Repository,
    all_repositories,
    followed_repositories,
    known_history,
)
from cursor_chat_history.store.sqlite import Database, read, under

_COMMITS_TRIED = 20
_PROVING_LINES = 2
_MOST_LINES_ASKED = 20


class _Guess(NamedTuple):
    """That a missing folder was a checkout of a repository."""

    top: str
    repository_key: int


class _Trial(NamedTuple):
    """An edit, and a commit of the same path soon after it."""

    commit_hash: str
    path: str
    edit: FileAction


def adopt_lost_checkouts(store: Store, earliest_change: int) -> None:
    since = earliest_change - WINDOW_MS
    followed = followed_repositories(store)
    living = {repository.key: repository for repository in followed if os.path.isdir(repository.git_dir)}
    gone = [repository.key for repository in followed if repository.key not in living]
    if not living:
        return
    homes: dict[str, int] = {}
    for repository in living.values():
        homes |= dict.fromkeys(filter(_is_lost, registered_worktrees(repository.git_dir)), repository.key)
    files = [
        location for location in never_committed_files(store, gone, since) if not _is_in_any(location, homes)
    ]
    homes |= _homes_by_lines(store, files, living, since)
    for folder, key in unassigned_commit_folders(store, gone, since):
        if key in living and _is_lost(folder) and not _is_in_any(folder, homes):
            homes[folder] = key
    for top, key in sorted(homes.items()):
        if _was_another_project(store, top, living[key]):
            continue
        inside = files_under(store, top).items()
        assign_files(
            store, [FileAssignment(file, key, top, location[len(top) + 1 :]) for file, location in inside]
        )


def _was_another_project(store: Store, folder: str, repository: Repository) -> bool:
    """Work that was done in a starter is in every project that began from it."""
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


def _homes_by_lines(
    store: Store, locations: list[str], living: dict[int, Repository], since: int
) -> dict[str, int]:
    proof = {
        guess: _proving_lines(living[guess.repository_key], trials)
        for guess, trials in _trials(store, locations, living, since).items()
        # A folder's `package.json` may have much in common with the one at the top.
        if not is_folder_of_checkout(store, guess.top, guess.repository_key)
    }
    homes: dict[str, int] = {}
    for guess in sorted(proof, key=lambda guess: (-proof[guess], guess)):
        overlaps = any(is_within(guess.top, taken) or is_within(taken, guess.top) for taken in homes)
        if proof[guess] and not overlaps:
            homes[guess.top] = guess.repository_key
    return homes


def _trials(
    store: Store, locations: list[str], living: dict[int, Repository], since: int
) -> dict[_Guess, list[_Trial]]:
    splits = [split for location in locations for split in _splits(location)]
    commits = defaultdict(list)
    for commit in commits_changing(store, {path for _, path in splits}, since):
        if commit.repository_key in living:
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
    found = sum(any(_holds(diff, path, line) for diff in diffs) for path, line in written)
    # Projects share boilerplate, so a good part of what was written there must have arrived.
    needed = max(min(_PROVING_LINES, len(written)), min(len(written) / 3, _MOST_LINES_ASKED))
    return found if found >= needed else 0


def _holds(diff: Diff, path: str, line: str) -> bool:
    return path in diff and (line in diff[path].added.all or bool(diff[path].added.rewrapped_among([line])))


class CommitFolder(NamedTuple):
    folder: str
    repository_key: int
    """Of a repository that has the commit."""


def files_under(store: Database, folder: str) -> dict[int, str]:
    with read(store) as transaction:
        query = "SELECT key, location FROM files WHERE :is_inside"
        return transaction.mapping(int, str, query, is_inside=under("location", folder))


def is_folder_of_checkout(store: Database, folder: str, repository_key: int) -> bool:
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


def never_committed_files(store: Database, gone_repositories: Collection[int], since: int) -> list[str]:
    """List files edited since then that no living repository has committed under the path we have."""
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


def unassigned_commit_folders(
    store: Database, gone_repositories: Collection[int], since: int
) -> list[CommitFolder]:
    """List folders in no living repository where a conversation made a commit that we have."""
    with read(store) as transaction:
        return transaction.rows(
            CommitFolder,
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
