"""The lock that lets one sync run at a time, and refreshing without making a client wait for a long one."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from cursor_chat_history.linker.results import Freshness, Progress, no_progress
from cursor_chat_history.store import HistoryError, Store, StoreError
from cursor_chat_history.store.hook_inbox import last_fired
from cursor_chat_history.store.paths import log_fault

_MOMENT_SECONDS = 0.2
_HOOK_SYNC_SECONDS = 3

PATIENCE_SECONDS = 2.5


class BusyError(Exception):
    """Another process is syncing or writing."""


class _OutOfTimeError(Exception):
    """A brief refresh has used up its time."""


@contextmanager
def sync_lock(store: Store, progress: Progress = no_progress) -> Iterator[None]:
    """Hold the lock, after waiting for a sync that is already running."""
    with _acquired(store, -1, progress):
        yield


@contextmanager
def sync_lock_if_free(store: Store) -> Iterator[None]:
    """Hold the lock on a question's behalf. Raises `BusyError` rather than make the question wait."""
    # A sync that a hook has just started is short, and is reading the very work that will be asked about.
    since_hook = time.time() - max(last_fired().values(), default=0)
    left_for_hook = min(_HOOK_SYNC_SECONDS, _HOOK_SYNC_SECONDS - since_hook)
    with _acquired(store, max(_MOMENT_SECONDS, left_for_hook), no_progress):
        if store.is_being_written():
            raise BusyError
        yield


@contextmanager
def _acquired(store: Store, wait_seconds: float, progress: Progress) -> Iterator[None]:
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


class BriefRefresher:
    """Keeps a server fresh without making its client wait for a long sync.

    A short sync is done in a thread. A long one would slow every answer, since Python runs one thread at a
    time, so it is handed to a process, which also outlives the server.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._deadline = 0.0
        self._freshness = Freshness()

    def is_working(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def refresh(self, catch_up: Callable[[Progress], Freshness], sync_command: Sequence[str]) -> Freshness:
        """Run `catch_up` for a few seconds at most, and leave the rest to the command."""
        with self._lock:
            self._wait_until_deadline()
            if self.is_working():
                return Freshness()
            self._freshness = Freshness()
            self._deadline = time.monotonic() + PATIENCE_SECONDS
            self._thread = threading.Thread(target=self._work, args=(catch_up, sync_command), daemon=True)
            self._thread.start()
            self._wait_until_deadline()
            return self._freshness

    def _wait_until_deadline(self) -> None:
        if self._thread:
            self._thread.join(max(0, self._deadline - time.monotonic()))

    def _work(self, catch_up: Callable[[Progress], Freshness], sync_command: Sequence[str]) -> None:
        try:
            self._freshness = catch_up(self._check_time)
        except _OutOfTimeError:
            nothing = subprocess.DEVNULL
            subprocess.run(
                sync_command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
            )
        except Exception as error:
            log_fault("refreshing", error)
            is_expected = isinstance(error, HistoryError | OSError)
            self._freshness = Freshness(problems=[str(error) if is_expected else type(error).__name__])

    def _check_time(self, step: str, done: int, total: int | None) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError
