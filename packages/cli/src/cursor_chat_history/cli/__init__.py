"""The `cursor-chat-history-mcp` executable, and the only package that brings the others together."""

import gc
import os
import sys

from cursor_chat_history.cli.startup import BACKGROUND_SYNC, collect_garbage_seldom


def main() -> None:
    """Run a hook, a server or a command. Hooks and servers cannot spare the time to import typer."""
    arguments = sys.argv[1:]
    if arguments[:2] == ["link", "capture-hook"] and "--help" not in arguments:
        gc.disable()
        from cursor_chat_history.hooks.capture_hook import capture_hook

        capture_hook(arguments[2:], BACKGROUND_SYNC)
        gc.freeze()  # or Python would look for garbage as it ends
    elif arguments in ([], ["serve"]) and not _is_completing():
        from cursor_chat_history.cli.wiring import serve

        serve()
    elif arguments == ["lsp"]:
        from cursor_chat_history.cli.wiring import serve_editor

        serve_editor()
    else:
        _run_command()


def _run_command() -> None:
    collect_garbage_seldom()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    from cursor_chat_history.cli.app import run

    run()


def _is_completing() -> bool:
    """Tell whether a shell is asking for completions, which it does with no arguments."""
    return "_CURSOR_CHAT_HISTORY_MCP_COMPLETE" in os.environ
