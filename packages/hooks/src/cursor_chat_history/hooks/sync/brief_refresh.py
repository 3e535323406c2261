"""Keeping a server fresh without making its client wait for a long sync."""

import subprocess
import threading
import time
from dataclasses import dataclass, field, replace

from cursor_chat_history.hooks.capture.log import log_fault
from cursor_chat_history.hooks.git.checkouts import Checkout
from cursor_chat_history.hooks.sync.run import Sync
from cursor_chat_history.store.errors import HistoryError

PATIENCE_SECONDS = 2.5


@dataclass
class Freshness:
    is_complete: bool = False
    problems: list[str] = field(default_factory=list)


class _OutOfTimeError(Exception):
    pass


class BriefRefresher:
    """Refreshes for a server. A short sync is done in a thread; a long one would slow every answer, since
    Python runs one thread at a time, so it is handed to a process that also outlives the server."""

    def __init__(self, sync: Sync, sync_command: list[str]) -> None:
        self.sync, self._sync_command = sync, sync_command
        self._turn = threading.Lock()
        self._worker: threading.Thread | None = None
        self._deadline = 0.0

    def refresh(self, current: Checkout | None) -> Freshness:
        with self._turn:
            if self._is_still_working():
                return Freshness()
            if (problems := self.sync.standing_problems(current)) is not None:
                return Freshness(True, problems)
            freshness, self._deadline = Freshness(), time.monotonic() + PATIENCE_SECONDS
            self._worker = threading.Thread(target=self._work, args=(current, freshness), daemon=True)
            self._worker.start()
            self._is_still_working()
            return replace(freshness)

    def _is_still_working(self) -> bool:
        if self._worker:
            self._worker.join(max(0, self._deadline - time.monotonic()))
        return bool(self._worker and self._worker.is_alive())

    def _work(self, current: Checkout | None, freshness: Freshness) -> None:
        sync = replace(self.sync, progress=self._check_time)
        try:
            with self.sync.exclusively():
                problems = sync.run_locked(current).problems
            freshness.problems, freshness.is_complete = problems, True
        except _OutOfTimeError:
            nothing = subprocess.DEVNULL
            subprocess.run(
                self._sync_command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
            )
        except Exception as error:
            log_fault("refreshing", error)
            freshness.problems = [
                str(error) if isinstance(error, HistoryError | OSError) else type(error).__name__
            ]

    def _check_time(self, step: str, done: int, total: int | None) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError
