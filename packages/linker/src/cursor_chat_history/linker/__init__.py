"""Links coding agents' conversations to git commits and lines, and answers why code is the way it is."""

from cursor_chat_history.linker.copies import Copies, Unwritten
from cursor_chat_history.linker.history import History
from cursor_chat_history.linker.progress import Freshness, Progress, SyncResult
from cursor_chat_history.linker.questions.files import FileAnswer
from cursor_chat_history.linker.questions.targets import Target
from cursor_chat_history.linker.results import Removal, SourceReport

__all__ = [
    "Copies",
    "FileAnswer",
    "Freshness",
    "History",
    "Progress",
    "Removal",
    "SourceReport",
    "SyncResult",
    "Target",
    "Unwritten",
]
