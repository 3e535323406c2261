"""Where the other packages meet."""

from cursor_chat_history.cli.composing.wiring import users_history

__all__ = ["users_history"]
