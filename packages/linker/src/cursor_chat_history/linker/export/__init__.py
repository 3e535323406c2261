"""Conversations as Markdown, JSON and CSV."""

from cursor_chat_history.linker.export.formats import FORMATS, file_stem, write_export
from cursor_chat_history.linker.export.markdown import as_markdown

__all__ = ["FORMATS", "as_markdown", "file_stem", "write_export"]
