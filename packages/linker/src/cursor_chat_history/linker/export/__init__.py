"""Conversations as Markdown, JSON, CSV and Agent Trace records."""

from cursor_chat_history.linker.export.agent_trace import trace_records
from cursor_chat_history.linker.export.conversation import ExportedConversation, exported
from cursor_chat_history.linker.export.formats import FORMATS, file_stem, write_export
from cursor_chat_history.linker.export.markdown import as_markdown

__all__ = [
    "FORMATS",
    "ExportedConversation",
    "as_markdown",
    "exported",
    "file_stem",
    "trace_records",
    "write_export",
]
