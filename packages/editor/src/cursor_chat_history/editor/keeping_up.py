"""Having new history read while the server runs. The sync is another process, so no hover waits for it."""

import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from cursor_chat_history.linker import History
from cursor_chat_history.linker.git.checkouts import checkout_of
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.paths import log_fault

_SECONDS_BETWEEN_LOOKS = 2.0
_SECONDS_OF_INTEREST = 120.0
"""For so long after a question, new history is looked for. An editor that is left alone costs nothing."""
_LONGEST_PAUSE_SECONDS = 60.0


class SyncStarter:
    """Looks for new history in a thread of its own, and starts a sync when there is some."""

    def __init__(self, history: History, command: Sequence[str], when_synced: Callable[[], None]) -> None:
        self._history = history
        self._command = command
        self._when_synced = when_synced
        self._folder = ""
        self._asked_at = 0.0
        self._was_asked = threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def note_question(self, folder: str) -> None:
        """Note that the user is looking at a file of this folder."""
        self._folder = folder
        self._asked_at = time.monotonic()
        self._was_asked.set()

    def _work(self) -> None:
        pause = _SECONDS_BETWEEN_LOOKS
        while True:
            if time.monotonic() - self._asked_at > _SECONDS_OF_INTEREST:
                self._was_asked.clear()
            self._was_asked.wait()
            try:
                # What a sync cannot catch up with, such as a full disk, must not keep a core busy.
                is_stuck = self._sync_if_behind() and self._is_behind()
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS) if is_stuck else _SECONDS_BETWEEN_LOOKS
            except Exception as error:
                log_fault("looking for new history", error)
                pause = _LONGEST_PAUSE_SECONDS
            time.sleep(pause)

    def _sync_if_behind(self) -> bool:
        if not self._is_behind():
            return False
        checkout = checkout_of(self._folder)
        command = [*self._command, checkout.top] if checkout else self._command
        nothing = subprocess.DEVNULL
        subprocess.run(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
        self._when_synced()
        return True

    def _is_behind(self) -> bool:
        """Tell whether there is something to sync. Making a store, or mending one, is left to the user."""
        store = self._history.store
        with suppress(HistoryError, OSError):
            return store.path.exists() and (store.needs_upgrade() or self._history.is_behind(self._folder))
        return False
