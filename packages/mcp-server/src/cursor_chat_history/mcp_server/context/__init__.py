"""The files that hand an agent a whole conversation."""

from cursor_chat_history.mcp_server.context.files import context_folder, remove_context_files

__all__ = ["context_folder", "remove_context_files"]
