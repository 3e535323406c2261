"""The local page, where code and conversation sit side by side."""

from cursor_chat_history.web.export import conversation_as_html

__all__ = ["conversation_as_html"]
