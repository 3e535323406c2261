"""Keeping the store's commits in step with a repository."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from cursor_chat_history.linker.repositories.squashes import find_squashes
from cursor_chat_history.linker.stored_repositories import StoredCommit, commits_with_files, is_reachable_sql
from cursor_chat_history.store import Commit, Store
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.read.commits import successors
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.commits import log_commits_changed, save_commits
from cursor_chat_history.store.write.transaction import write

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


def record_new_commits(store: Store, repository: Repository, since: int) -> Iterator[tuple[int, int]]:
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
    record_rewrites(store, find_squashes(store, git, reached))
    marks = [SHALLOW] if shallow_commits(repository.git_dir) else []
    # This comes last, so that a stopped run is repeated.
    if tips:
        save_tips(store, repository, stamp, [*tips, *marks], since, origin_of(git))
    else:  # one that has gone is still known by what it had
        save_tips(store, repository, stamp, repository.tips, since, repository.origin)


def record_named_commits(store: Store, repository: Repository, hashes: Iterable[str]) -> int:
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
    record_rewrites(store, find_squashes(store, git, new))
    return len(new)


def set_reachable(store: Database, repository_key: int, hashes: Collection[str], reachable: bool) -> None:
    """Note whether a branch of the repository leads to these commits."""
    if not hashes:
        return
    with write(store) as transaction:
        transaction.run(
            """UPDATE repository_commits SET reachable = :reachable
            WHERE commit_key IN (SELECT key FROM commits WHERE commit_hash IN :hashes)
            AND +repository_key = :repository""",
            reachable=reachable,
            hashes=hashes,
            repository=repository_key,
        )


def set_branch(store: Database, commit_hash: str, branch: str) -> None:
    with write(store) as transaction:
        transaction.run(
            "UPDATE commits SET branch = :branch WHERE commit_hash = :hash", branch=branch, hash=commit_hash
        )


def record_rewrites(store: Database, pairs: Iterable[tuple[str, str]]) -> None:
    """Note pairs of an old hash and a new one. The new commit, and all made from it, count as changed."""
    rewrites = [{"old_hash": old, "new_hash": new} for old, new in pairs if old != new]
    if not rewrites:
        return
    with write(store) as transaction:
        for rewrite in rewrites:
            if transaction.add_all("rewrites", [rewrite], "IGNORE"):
                log_commits_changed(transaction, successors(transaction, rewrite["new_hash"]))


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


def reachable_hashes(store: Database, repository_key: int, since: int) -> list[str]:
    """List a repository's commits since a time that some branch leads to."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT commit_hash
            FROM repository_commits
            JOIN commits ON commit_key = key
            WHERE repository_key = :repository AND reachable AND commits.committed_at >= :since""",
            repository=repository_key,
            since=since,
        )


class _KeyPair(NamedTuple):
    first: int
    second: int


def same_authorship(store: Database, hashes: Collection[str]) -> list[tuple[StoredCommit, StoredCommit]]:
    """Pair each of these commits with the others that have its author, its author's date and a file of its.

    Those that were also committed in the same second are left out, unless a branch leads to only one.
    """
    with read(store) as transaction:
        pairs = transaction.rows(
            _KeyPair,
            f"""SELECT own.key AS first, other.key AS second
            FROM commits AS own
            CROSS JOIN commits AS other ON other.authored_at = own.authored_at AND other.author = own.author
            WHERE own.commit_hash IN :hashes
            AND (own.committed_at != other.committed_at
                OR {is_reachable_sql("own")} != {is_reachable_sql("other")})
            AND EXISTS (
                SELECT 1
                FROM commit_files AS own_file
                JOIN commit_files AS other_file USING (path)
                WHERE own_file.commit_key = own.key AND other_file.commit_key = other.key)""",
            hashes=hashes,
        )
        keys = {key for pair in pairs for key in pair}
        commits = {commit.key: commit for commit in commits_with_files(transaction, keys)}
    return [(commits[first], commits[second]) for first, second in pairs]


def save_tips(
    store: Database,
    repository: Repository,
    refs_stamp: str,
    tips: Sequence[str],
    since: int | None,
    origin: str | None,
) -> None:
    """Note where a repository's branches and its remote are, and since when its commits are recorded."""
    columns = {"refs_stamp": refs_stamp, "tips": tips, "recorded_since": since, "origin": origin}
    with write(store) as transaction:
        transaction.change("repositories", repository.key, **columns)
