"""Keeping a server fresh without making its client wait for a long sync."""

import subprocess
import threading
import time
from collections.abc import Callable, Sequence

from cursor_chat_history.linker.progress import Freshness, Progress
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.disk import log_fault

PATIENCE_SECONDS = 2.5


class _OutOfTimeError(Exception):
    pass


class BriefRefresher:
    """A short sync is done in a thread. A long one would slow every answer, since Python runs one thread
    at a time, so it is handed to a process, which also outlives the server."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._worker: threading.Thread | None = None
        self._deadline = 0.0
        self._freshness = Freshness()

    def is_working(self) -> bool:
        return self._worker is not None and self._worker.is_alive()

    def refresh(self, catch_up: Callable[[Progress], Freshness], sync_command: Sequence[str]) -> Freshness:
        with self._turn:
            self._wait_until_deadline()
            if self.is_working():
                return Freshness()
            self._freshness = Freshness()
            self._deadline = time.monotonic() + PATIENCE_SECONDS
            self._worker = threading.Thread(target=self._work, args=(catch_up, sync_command), daemon=True)
            self._worker.start()
            self._wait_until_deadline()
            return self._freshness

    def _wait_until_deadline(self) -> None:
        if self._worker:
            self._worker.join(max(0, self._deadline - time.monotonic()))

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
