"""Links coding agents' conversations to git commits and lines, and answers why code is the way it is."""

from typing import TYPE_CHECKING

from cursor_chat_history.store import load_name

if TYPE_CHECKING:
    from cursor_chat_history.linker.copies import Copies, Unwritten
    from cursor_chat_history.linker.history import History
    from cursor_chat_history.linker.progress import Freshness, Progress, SyncResult
    from cursor_chat_history.linker.questions.files import FileAnswer
    from cursor_chat_history.linker.questions.targets import Target
    from cursor_chat_history.linker.results import Removal, SourceReport
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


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
