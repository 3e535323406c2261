"""The short-lived sync that a hook starts."""

import os

from filelock import FileLock, Timeout

from cursor_chat_history.hooks.capture.log import log_fault
from cursor_chat_history.store.locations import beside_store


def sync_in_background() -> None:
    """One may run and one may wait. Others leave at once: the one that waits will see their notes."""
    waiting = FileLock(beside_store("waiting.lock"), mode=0o600)
    try:
        waiting.acquire(blocking=False)
    except Timeout:
        return
    from cursor_chat_history.cli.wiring import make_sync
    from cursor_chat_history.store.database import Store

    with Store.open() as store:
        sync = make_sync(store)
        with sync.exclusively():
            waiting.release()
            for problem in sync.run_locked(None, for_hooks=True).problems:
                log_fault("sync", problem)


if __name__ == "__main__":
    try:
        os.closerange(3, 256)  # whatever the host left open, and may be waiting on
        os.chdir(os.path.expanduser("~"))
        sync_in_background()
    except Exception as error:
        log_fault("sync", error)
