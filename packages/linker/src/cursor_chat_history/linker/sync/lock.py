"""The lock that lets one sync run at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from cursor_chat_history.linker.progress import Progress, no_progress
from cursor_chat_history.store import Store, StoreError
from cursor_chat_history.store.inbox import last_fired

_MOMENT_SECONDS = 0.2
_HOOK_SYNC_SECONDS = 3


class BusyError(Exception):
    """Another process is syncing or writing."""


@contextmanager
def sync_lock(store: Store, progress: Progress = no_progress) -> Iterator[None]:
    """Hold the lock, after waiting for a sync that is already running."""
    with _held(store, -1, progress):
        yield


@contextmanager
def sync_lock_if_free(store: Store) -> Iterator[None]:
    """Hold the lock on a question's behalf. Raises `BusyError` in place of making the question wait."""
    # A sync that a hook has just started is short, and is reading the very work that will be asked about.
    since_hook = time.time() - max(last_fired().values(), default=0)
    left_for_hook = min(_HOOK_SYNC_SECONDS, _HOOK_SYNC_SECONDS - since_hook)
    with _held(store, max(_MOMENT_SECONDS, left_for_hook), no_progress):
        if store.is_being_written():
            raise BusyError
        yield


@contextmanager
def _held(store: Store, wait_seconds: float, progress: Progress) -> Iterator[None]:
    from filelock import Timeout  # slow to import, and a question with nothing new to read takes no lock

    lock = store.lock("sync")
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress("Waiting for another sync", 0, None)
            lock.acquire(timeout=wait_seconds)
    except Timeout:
        raise BusyError from None
    except OSError as error:
        raise StoreError(f"Cannot write beside the store {store.path}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
