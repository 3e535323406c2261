"""Starting the MCP server on the user's history."""

import sys
from importlib.metadata import version

from cursor_chat_history.cli.composing.wiring import users_history
from cursor_chat_history.cli.sync_command import BACKGROUND_SYNC


def serve() -> None:
    if sys.stdin.isatty():
        print(
            "Serving MCP on standard input. For the commands, press Ctrl-C and add --help.", file=sys.stderr
        )
    from cursor_chat_history.mcp_server.serving import serve_stdio  # slow, so it comes after the notice

    serve_stdio(users_history(), version("cursor-chat-history-mcp"), BACKGROUND_SYNC)
