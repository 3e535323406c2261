"""Keeping the store fresh while the page is served, without holding a page up for long."""

import threading
import time
from typing import NamedTuple

from cursor_chat_history.linker import Freshness, History
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.paths import log_fault

_WAIT_SECONDS = 1.0
_FIRST_WAIT_SECONDS = 3.0


class SyncStep(NamedTuple):
    """A step of a sync, and how far it has come."""

    name: str
    done: int
    total: int | None


class SyncState(NamedTuple):
    """What a page needs to know about the running sync, or the last one."""

    step: SyncStep | None
    """What a sync is doing now. None if none is running."""
    is_first: bool
    """A sync, ours or another process's, is filling a store that had no conversation."""
    freshness: Freshness


class _StoppedError(Exception):
    """Raised from the progress callback, to end a sync."""


class Refresher:
    """Runs one sync at a time, in a thread of its own."""

    def __init__(self, history: History, folder: str) -> None:
        self._history = history
        self._folder = folder
        self._starting = threading.Lock()
        self._worker: threading.Thread | None = None
        self._wait_until = 0.0
        self._is_stopped = False
        self._state = SyncState(None, is_first=False, freshness=Freshness(is_complete=True))

    def catch_up(self) -> SyncState:
        """Read what is new. A sync holds requests up only in its first moments."""
        with self._starting:
            if not (self._worker and self._worker.is_alive()):
                self._worker = self._start()
            worker = self._worker
        worker.join(max(0, self._wait_until - time.monotonic()))
        return self._state

    def stop(self) -> None:
        """End a running sync at its next step. The next one goes on from there."""
        self._is_stopped = True
        if self._worker:
            self._worker.join(_FIRST_WAIT_SECONDS)

    def _start(self) -> threading.Thread:
        is_first = not self._history.totals()["conversations"]
        self._state = self._state._replace(step=SyncStep("Looking for history", 0, None), is_first=is_first)
        self._wait_until = time.monotonic() + (_FIRST_WAIT_SECONDS if is_first else _WAIT_SECONDS)
        worker = threading.Thread(target=self._work, daemon=True)
        worker.start()
        return worker

    def _work(self) -> None:
        try:
            freshness = self._history.refresh(self._folder, self._note_progress)
        except _StoppedError:
            freshness = Freshness()
        except (HistoryError, OSError) as error:
            freshness = Freshness(problems=[str(error)])
        except Exception as error:
            log_fault("refreshing the page", error)
            freshness = Freshness(problems=[f"The sync failed ({type(error).__name__})."])
        is_left_to_another = not freshness.is_complete and not freshness.problems
        self._state = SyncState(None, self._state.is_first and is_left_to_another, freshness)

    def _note_progress(self, name: str, done: int, total: int | None) -> None:
        if self._is_stopped:
            raise _StoppedError
        self._state = self._state._replace(step=SyncStep(name, done, total))
