"""Killing a process of our own in the middle of its work."""

import multiprocessing
import os
import time

from cursor_chat_history.cli.composing import users_history

# Forked from a server that has the imports done, so the kill lands in the work and fifty of them are quick.
_PROCESSES = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")


def _sync(environment, started):
    os.environ.clear()
    os.environ.update(environment)
    started.set()
    with users_history() as history:
        history.sync()


def sync_killed_after(seconds):
    """Opens the store, migrating it if need be, and syncs. Returns how long it lived; None lets it finish."""
    if os.name == "posix":
        _PROCESSES.set_forkserver_preload(
            ["cursor_chat_history.linker.sync.run", "cursor_chat_history.claudemd.writing", "git"]
        )
    process = _PROCESSES.Process(target=_sync, args=(dict(os.environ), started := _PROCESSES.Event()))
    process.start()
    started.wait()
    began = time.monotonic()
    process.join(seconds)
    process.kill()
    process.join()
    return time.monotonic() - began
