"""Killing a process of our own in the middle of its work."""

import time

from cursor_chat_history.cli.wiring import users_history
from support.forking import PROCESSES, fork


def _sync(started):
    started.set()
    with users_history() as history:
        history.sync()


def sync_killed_after(seconds):
    """Opens the store, migrating it if need be, and syncs. Returns how long it lived; None lets it finish."""
    # A fork has its imports done, so the kill lands in the work and fifty of them are quick.
    process = fork(_sync, started := PROCESSES.Event())
    started.wait()
    began = time.monotonic()
    process.join(seconds)
    process.kill()
    process.join()
    return time.monotonic() - began
