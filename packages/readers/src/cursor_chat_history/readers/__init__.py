"""Each coding agent's history files, turned into transcripts."""

from cursor_chat_history.readers.contract import Job, Listing, Outcome, Reader
from cursor_chat_history.readers.formats.files import Report, SourceFile, UnreadableSourceError, absolute_path
from cursor_chat_history.readers.sources import AGENTS, READERS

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
