"""Keeping the store's commits in step with a repository."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import refs_stamp
from cursor_chat_history.linker.git.commands import Git, GitError, refuse_old_git
from cursor_chat_history.linker.git.log import (
    SHALLOW,
    branch_tips,
    branches_of,
    existing_commits,
    list_commits,
    read_commits,
    shallow_commits,
)
from cursor_chat_history.linker.git.notes import origin_of
from cursor_chat_history.store import Commit, Store
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.read.commits import StoredCommit, reachable_hashes, same_authorship
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.commits import record_rewrites, save_commits, set_reachable
from cursor_chat_history.store.write.repositories import note_tips

_BATCH_SIZE = 2000


class _ReachabilityChange(NamedTuple):
    """How the commits that a repository's branches lead to differ from those stored."""

    reached: dict[str, list[str]]
    """The commits that a branch now leads to, each with its parents."""
    lost: list[str]
    """Those that none leads to any more."""


class _Parents(NamedTuple):
    commit_hash: str
    parents: list[str]


def catch_up(store: Store, repository: Repository, since: int) -> Iterator[tuple[int, int]]:
    """Record the new commits from `since` on. Yields how many are done, and of how many."""
    stamp = refs_stamp(repository.git_dir)
    old_tips = []
    if repository.recorded_since is not None and repository.recorded_since <= since:
        if stamp == repository.refs_stamp:
            return
        since = repository.recorded_since
        old_tips = repository.tips
    refuse_old_git()
    git = Git.of(repository)
    tips = branch_tips(git) if os.path.isdir(repository.git_dir) else {}
    reached, lost = _reachability_change(store, repository, list(tips), old_tips, since)
    known = _stored_parents(store, repository.key, reached)
    new = [commit for commit, parents in reached.items() if known.get(commit) != parents]
    branches = branches_of(reached, tips)
    done = 0
    for batch in _batches(read_commits(git, new)):
        for commit in batch:
            commit.branch = branches.get(commit.hash)
        save_commits(store, repository, batch, reachable=True)
        done += len(batch)
        yield done, len(new)
    set_reachable(store, repository.key, list(known), True)
    set_reachable(store, repository.key, lost, False)
    _detect_rewrites(store, [*reached, *lost])
    marks = [SHALLOW] if shallow_commits(repository.git_dir) else []
    # This comes last, so that a stopped run is repeated.
    if tips:
        note_tips(store, repository, stamp, [*tips, *marks], since, origin_of(git))
    else:  # one that has gone is still known by what it had
        note_tips(store, repository, stamp, repository.tips, since, repository.origin)


def record_named(store: Store, repository: Repository, hashes: Iterable[str]) -> int:
    """Record commits that no branch leads to, or that are older than every conversation.

    Returns how many were new.
    """
    if not os.path.isdir(repository.git_dir):
        return 0
    git = Git.of(repository)
    wanted = set(hashes)
    new = sorted(existing_commits(git, wanted - _stored_parents(store, repository.key, wanted).keys()))
    if not new:
        return 0
    since = repository.recorded_since or 0
    for batch in _batches(read_commits(git, new)):
        # One that is older than the part of the history that is followed is not known to be lost.
        older = [commit for commit in batch if to_ms(commit.committed_at) < since]
        later = [commit for commit in batch if to_ms(commit.committed_at) >= since]
        save_commits(store, repository, older, reachable=True)
        save_commits(store, repository, later, reachable=False)
    _detect_rewrites(store, new)
    return len(new)


def _reachability_change(
    store: Store, repository: Repository, tips: list[str], old_tips: list[str], since: int
) -> _ReachabilityChange:
    if not tips:
        return _ReachabilityChange({}, [])
    git = Git.of(repository)
    if old_tips and SHALLOW not in old_tips:  # deepening a clone adds commits behind the old tips
        with suppress(GitError):  # an old tip has been collected
            lost = list(list_commits(git, old_tips, tips, since))
            return _ReachabilityChange(list_commits(git, tips, old_tips, since), lost)
    reached = list_commits(git, tips, [], since)
    stored = reachable_hashes(store, repository.key, since)
    return _ReachabilityChange(reached, [commit for commit in stored if commit not in reached])


def _stored_parents(store: Database, repository_key: int, hashes: Collection[str]) -> dict[str, list[str]]:
    """Give those of the hashes that the repository already has, each with its parents."""
    with read(store) as transaction:
        rows = transaction.each(
            _Parents,
            """SELECT commit_hash, parents
            FROM commits
            CROSS JOIN repository_commits ON commit_key = key
            WHERE repository_key = :repository AND commit_hash IN :hashes""",
            repository=repository_key,
            hashes=list(hashes),
        )
        return dict(rows)


def _batches(commits: Iterator[Commit]) -> Iterator[list[Commit]]:
    while batch := list(islice(commits, _BATCH_SIZE)):
        yield batch


def _detect_rewrites(store: Store, hashes: Collection[str]) -> None:
    """Record which of these commits were made out of others, or had others made out of them.

    Without a hook to say so, a rewrite is known by what git keeps: the author and the author's date.
    """
    rewrites = []
    for pair in same_authorship(store, hashes):
        if _is_rewrite(*pair):
            old, new = sorted(
                pair, key=lambda commit: (commit.committed_at, commit.is_reachable, commit.hash)
            )
            rewrites.append((old.hash, new.hash))
    record_rewrites(store, rewrites)


def _is_rewrite(one: StoredCommit, other: StoredCommit) -> bool:
    """Tell whether one commit was made out of the other: it keeps the subject, or else replaces it."""
    if one.parents == [other.hash] or other.parents == [one.hash]:
        return False
    has_replaced = one.parents == other.parents and one.is_reachable != other.is_reachable
    return one.subject == other.subject or has_replaced
