"""The log of faults that nobody was there to see. It is apart from the store, which may be the fault."""

import os
import sys
import time

from cursor_chat_history.store.disk.locations import home_folder
from cursor_chat_history.store.errors import HistoryError

MAX_LOG_BYTES = 256 * 1024


def log_path() -> str:
    return os.path.join(home_folder(), "hooks.log")


def log_fault(doing: str, cause: BaseException | str) -> None:
    """Add a line to the log, and never raise.

    An unexpected error is logged by its type and place, since its message could quote a chat.
    """
    if isinstance(cause, BaseException) and not isinstance(cause, HistoryError | OSError):
        import traceback

        places = [
            f"{os.path.basename(f.filename)}:{f.lineno}" for f in traceback.extract_tb(cause.__traceback__)
        ]
        cause = f"{type(cause).__name__} at {' '.join(places[-4:])}"
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = f"{stamp} {doing}: {' '.join(str(cause).split())[:1000]}\n"
    try:
        if os.environ.get("DEBUG_HOOK"):
            sys.stderr.write(line)
        os.makedirs(home_folder(), 0o700, exist_ok=True)
        with open(os.open(log_path(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "a+b") as log:
            if log.seek(0, os.SEEK_END) > MAX_LOG_BYTES:
                log.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
                newest = log.read().partition(b"\n")[2]
                log.truncate(0)
                log.write(newest)
            log.write(line.encode(errors="replace"))
    except OSError:
        return
