"""The server: where it listens, whom it lets in, and which screen has which address."""

from cursor_chat_history.web.screens.opening import address_of
from cursor_chat_history.web.serving.server import PageServer

__all__ = ["PageServer", "address_of"]
