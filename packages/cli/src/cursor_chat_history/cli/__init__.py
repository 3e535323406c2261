"""The `cursor-chat-history-mcp` executable, and the only place where the other packages meet."""

import os
import sys

from cursor_chat_history.cli.sync_command import BACKGROUND_SYNC


def main() -> None:
    """Hooks and the server are sent on their way before typer is imported: neither can spare the time."""
    arguments = sys.argv[1:]
    if arguments[:2] == ["link", "capture-hook"] and "--help" not in arguments:
        from cursor_chat_history.hooks.capture import capture_hook

        capture_hook(arguments[2:], BACKGROUND_SYNC)
    elif arguments in ([], ["serve"]) and not _is_completing():
        from cursor_chat_history.cli.composing.serving import serve

        serve()
    else:
        from cursor_chat_history.cli.app import run

        run()


def _is_completing() -> bool:
    return "_CURSOR_CHAT_HISTORY_MCP_COMPLETE" in os.environ
