"""Keeping the store's commits in step with a repository."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git import commit_log
from cursor_chat_history.linker.git.checkouts import refs_stamp
from cursor_chat_history.linker.git.commands import Git, GitError, refuse_old_git
from cursor_chat_history.linker.git.remotes import origin_of
from cursor_chat_history.linker.repositories.rewrites import notice_rewrites
from cursor_chat_history.store import Commit, Store
from cursor_chat_history.store.commits import reachable_hashes, recorded_parents, save_commits, set_reachable
from cursor_chat_history.store.repositories import Repository, note_tips
from cursor_chat_history.store.times import to_ms

_BATCH = 2000


class _Difference(NamedTuple):
    reached: dict[str, list[str]]
    """The commits that a branch now leads to, each with its parents."""
    lost: list[str]
    """Those that none leads to any more."""


def catch_up(store: Store, repository: Repository, since: int) -> Iterator[tuple[int, int]]:
    """Record the commits since then that are new. Yields how many are done, and of how many."""
    stamp = refs_stamp(repository.git_dir)
    old_tips = []
    if repository.recorded_since is not None and repository.recorded_since <= since:
        if stamp == repository.refs_stamp:
            return
        since = repository.recorded_since
        old_tips = repository.tips
    refuse_old_git()
    git = Git.of(repository)
    tips = commit_log.branch_tips(git) if os.path.isdir(repository.git_dir) else {}
    reached, lost = _difference(store, repository, list(tips), old_tips, since)
    known = recorded_parents(store, repository.key, reached)
    new = [commit for commit, parents in reached.items() if known.get(commit) != parents]
    branches = commit_log.branches_of(reached, tips)
    done = 0
    for batch in _batches(commit_log.read_commits(git, new)):
        for commit in batch:
            commit.branch = branches.get(commit.hash)
        save_commits(store, repository, batch, reachable=True)
        done += len(batch)
        yield done, len(new)
    set_reachable(store, repository.key, list(known), True)
    set_reachable(store, repository.key, lost, False)
    notice_rewrites(store, [*reached, *lost])
    marks = [commit_log.SHALLOW] if commit_log.shallow_commits(repository.git_dir) else []
    # This comes last, so that a stopped run is repeated.
    if tips:
        note_tips(store, repository, stamp, [*tips, *marks], since, origin_of(git))
    else:  # one that has gone is still known by what it had
        note_tips(store, repository, stamp, repository.tips, since, repository.origin)


def record_named(store: Store, repository: Repository, hashes: Iterable[str]) -> int:
    """Record commits that no branch leads to, or that are older than every conversation."""
    if not os.path.isdir(repository.git_dir):
        return 0
    git = Git.of(repository)
    wanted = set(hashes)
    new = sorted(
        commit_log.existing_commits(git, wanted - recorded_parents(store, repository.key, wanted).keys())
    )
    if not new:
        return 0
    since = repository.recorded_since or 0
    for batch in _batches(commit_log.read_commits(git, new)):
        # One that is older than the part of the history that is followed is not known to be lost.
        older = [commit for commit in batch if to_ms(commit.committed_at) < since]
        later = [commit for commit in batch if to_ms(commit.committed_at) >= since]
        save_commits(store, repository, older, reachable=True)
        save_commits(store, repository, later, reachable=False)
    notice_rewrites(store, new)
    return len(new)


def _difference(
    store: Store, repository: Repository, tips: list[str], old_tips: list[str], since: int
) -> _Difference:
    if not tips:
        return _Difference({}, [])
    git = Git.of(repository)
    if old_tips and commit_log.SHALLOW not in old_tips:  # deepening a clone adds commits behind the old tips
        with suppress(GitError):  # an old tip has been collected
            lost = list(commit_log.list_commits(git, old_tips, tips, since))
            return _Difference(commit_log.list_commits(git, tips, old_tips, since), lost)
    reached = commit_log.list_commits(git, tips, [], since)
    stored = reachable_hashes(store, repository.key, since)
    return _Difference(reached, [commit for commit in stored if commit not in reached])


def _batches(commits: Iterator[Commit]) -> Iterator[list[Commit]]:
    while batch := list(islice(commits, _BATCH)):
        yield batch
