"""Keeping the store's commits in step with a repository."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from cursor_chat_history.hooks.git import history
from cursor_chat_history.hooks.git.checkouts import refs_stamp
from cursor_chat_history.hooks.git.commands import Git, GitError
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.queries.link_evidence import unknown_claimed_hashes
from cursor_chat_history.store.recording import commits
from cursor_chat_history.store.schema.instants import from_ms, to_ms
from cursor_chat_history.store.schema.tables import Repository

_BATCH = 2000


def catch_up(store: Store, repository: Repository, since: int) -> Iterator[tuple[int, int]]:
    """Record the commits since then that are new. Yields how many are done, and of how many."""
    stamp = refs_stamp(repository.git_dir)
    goes_back = repository.recorded_since is None or since < to_ms(repository.recorded_since)
    if stamp == repository.refs_stamp and not goes_back:
        return
    if repository.recorded_since and not goes_back:
        since = to_ms(repository.recorded_since)
    git, old_tips = Git(repository.git_dir), [] if goes_back else repository.tips.split()
    tips = history.branch_tips(git) if os.path.isdir(repository.git_dir) else {}
    listed, lost = _changes(store, repository, git, list(tips), old_tips, since) if tips else ({}, [])
    with store.reading() as transaction:
        known = commits.recorded_parents(transaction, repository, listed)
    new = [commit for commit, parents in listed.items() if known.get(commit) != parents]
    for done in _record(store, repository, new, history.branches_of(listed, tips), reachable=True):
        yield done, len(new)
    with store.writing() as transaction:
        commits.set_reachable(transaction, repository, known, True)
        commits.set_reachable(transaction, repository, lost, False)
        commits.notice_rewrites(transaction, [*listed, *lost])
        repository = transaction.merge(repository)
        repository.refs_stamp, repository.recorded_since = stamp, from_ms(since)
        repository.tips = " ".join(
            [*tips, *([history.SHALLOW] if history.shallow_commits(repository.git_dir) else [])]
        )


def record_claimed(store: Store, repository: Repository) -> int:
    """An agent's commit may have been amended or rebased since. Its successor is recognised by way of it."""
    with store.reading() as transaction:
        hashes = unknown_claimed_hashes(transaction, repository.key)
    return record_named(store, repository, hashes)


def record_named(store: Store, repository: Repository, hashes: Iterable[str]) -> int:
    """Record commits that no branch leads to, or that are older than every conversation."""
    if not os.path.isdir(repository.git_dir):
        return 0
    git, wanted = Git(repository.git_dir), set(hashes)
    with store.reading() as transaction:
        wanted -= commits.recorded_parents(transaction, repository, wanted).keys()
    if not (new := sorted(history.existing_commits(git, wanted))):
        return 0
    for _ in _record(store, repository, new, {}, reachable=False):
        pass
    since = to_ms(repository.recorded_since) if repository.recorded_since else 0
    with store.writing() as transaction:
        commits.presume_reachable(transaction, repository, new, before=since)
        commits.notice_rewrites(transaction, new)
    return len(new)


def _changes(
    store: Store, repository: Repository, git: Git, tips: list[str], old_tips: list[str], since: int
) -> tuple[dict[str, str], list[str]]:
    """The commits that became reachable, and those that no longer are."""
    if old_tips and history.SHALLOW not in old_tips:  # deepening a clone adds commits behind the old tips
        with suppress(GitError):  # an old tip has been collected
            return history.list_commits(git, tips, old_tips, since), list(
                history.list_commits(git, old_tips, tips, since)
            )
    listed = history.list_commits(git, tips, [], since)
    with store.reading() as transaction:
        return listed, [
            h for h in commits.reachable_hashes(transaction, repository, since) if h not in listed
        ]


def _record(
    store: Store,
    repository: Repository,
    hashes: Sequence[str],
    branches: Mapping[str, str | None],
    *,
    reachable: bool,
) -> Iterator[int]:
    stream, done = history.read_commits(Git(repository.git_dir), hashes), 0
    while batch := list(islice(stream, _BATCH)):
        for commit in batch:
            commit.branch = branches.get(commit.hash)
        with store.writing() as transaction:
            commits.record_commits(transaction, repository, batch, reachable=reachable)
        yield (done := done + len(batch))
