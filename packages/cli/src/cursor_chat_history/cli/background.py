"""The short-lived sync that a hook starts. It is run with `python -m`, as `startup.BACKGROUND_SYNC` says."""

import os
import sys

from cursor_chat_history.cli.startup import collect_garbage_seldom
from cursor_chat_history.store.paths import log_fault


def sync_in_background(project: str | None = None) -> None:
    """Sync, index embeddings and log any problems. The project, if there is one, is read first."""
    from cursor_chat_history.cli.wiring import users_history

    with users_history() as history:
        result = history.sync_for_hooks(project)
        history.embeddings.index(waits=False)
    for problem in result.problems if result else ():
        log_fault("sync", problem)


if __name__ == "__main__":
    collect_garbage_seldom()
    try:
        os.closerange(3, 256)  # whatever the agent left open, and may be waiting on
        os.chdir(os.path.expanduser("~"))
        sync_in_background(*sys.argv[1:])
    except Exception as error:
        log_fault("sync", error)
