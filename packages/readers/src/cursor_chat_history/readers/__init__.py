"""Each coding agent's history files, turned into transcripts."""

from cursor_chat_history.readers.contract import Job, Listing, Outcome, Reader
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.registry import AGENTS, READERS

__all__ = [
    "AGENTS",
    "READERS",
    "Job",
    "Listing",
    "Outcome",
    "Reader",
    "Report",
    "SourceFile",
    "UnreadableSourceError",
    "absolute_path",
]
