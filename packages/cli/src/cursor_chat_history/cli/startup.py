"""How our short-lived processes are started. Hooks import this, so it must import nothing else of ours."""

import gc
import sys

BACKGROUND_SYNC = [sys.executable, "-P", "-m", "cursor_chat_history.cli.background"]
"""The command that runs a sync in the background."""

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """Spare a short-lived process most garbage collection. Call it before the slow imports.

    Starting and ending are most of its time, and neither leaves garbage that is worth collecting.
    """
    import atexit

    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
