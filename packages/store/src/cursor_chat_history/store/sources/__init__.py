"""How far each agent's history has been read."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.sources.progress import (
        LastRead,
        SourceContents,
        SourceEntry,
        bookmark_of,
        last_reads,
        source_contents,
        source_entries,
    )
    from cursor_chat_history.store.sources.recording import finish_source
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "LastRead",
    "SourceContents",
    "SourceEntry",
    "bookmark_of",
    "finish_source",
    "last_reads",
    "source_contents",
    "source_entries",
]
