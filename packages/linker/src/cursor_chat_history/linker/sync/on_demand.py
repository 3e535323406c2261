"""Recording commits that a question or a command names, and that no sync has met."""

from collections.abc import Sequence

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.stored_repositories import stored_commit
from cursor_chat_history.linker.sync.lock import BusyError, sync_lock_if_free
from cursor_chat_history.linker.why.target import excluded_error, resolve_commit
from cursor_chat_history.store import Store
from cursor_chat_history.store.read.repositories import Repository


def stored_hash(store: Store, revision: str, current: Checkout | None) -> str:
    """Give a revision's whole hash, after recording its commit if the store lacks it."""
    commit_hash, unstored_in = resolve_commit(store, revision, current)
    if unstored_in:
        record_commits(store, unstored_in, commit_hash)
    return commit_hash


def link_unstored(store: Store, listener: SyncListener, checkout: Checkout, hashes: Sequence[str]) -> bool:
    """Record and link the commits that the store lacks. Returns False if another process is in the way."""
    unstored = [commit_hash for commit_hash in hashes if not stored_commit(store, commit_hash)]
    if not unstored:
        return True
    from cursor_chat_history.linker.linking.run import link_at_once

    try:
        with sync_lock_if_free(store):
            link_at_once(store, record_commits(store, checkout, *unstored), listener)
    except BusyError:
        return False
    return True


def record_commits(store: Store, checkout: Checkout, *hashes: str) -> Repository:
    """Record these commits of a checkout, and return its repository."""
    from cursor_chat_history.linker.repositories.commits import record_named_commits

    repository = follow_or_refuse(store, checkout)
    record_named_commits(store, repository, hashes)
    return repository


def follow_or_refuse(store: Store, checkout: Checkout) -> Repository:
    """Follow a checkout's repository. Raises an error if the user has excluded it."""
    from cursor_chat_history.linker.repositories.identity import follow

    repository = follow(store, checkout)
    if repository is None:
        raise excluded_error(checkout)
    return repository
