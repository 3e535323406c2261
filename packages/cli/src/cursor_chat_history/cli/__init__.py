"""The `cursor-chat-history-mcp` executable, and the only place where the other packages meet."""

import gc
import os
import sys

from cursor_chat_history.cli.sync_command import BACKGROUND_SYNC

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    """Hooks and the server are sent on their way before typer is imported: neither can spare the time."""
    arguments = sys.argv[1:]
    if arguments[:2] == ["link", "capture-hook"] and "--help" not in arguments:
        gc.disable()
        from cursor_chat_history.hooks.capture_hook import capture_hook

        capture_hook(arguments[2:], BACKGROUND_SYNC)
        gc.freeze()  # or Python would look for garbage as it ends
    elif arguments in ([], ["serve"]) and not _is_completing():
        from cursor_chat_history.cli.wiring import serve

        serve()
    else:
        _run_command()


def _run_command() -> None:
    import atexit

    # Starting and ending are most of a question's time, and neither leaves garbage that is worth collecting.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    from cursor_chat_history.cli.app import run

    run()


def _is_completing() -> bool:
    return "_CURSOR_CHAT_HISTORY_MCP_COMPLETE" in os.environ
