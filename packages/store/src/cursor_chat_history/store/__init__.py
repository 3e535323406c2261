"""A local, searchable archive of AI coding conversations and the commits they produced.

Names are loaded on first use: hooks import this package on every edit and cannot wait for SQLModel.
"""

TYPE_CHECKING = False  # `typing` is too slow to import here, and type checkers go by the name
if TYPE_CHECKING:
    from cursor_chat_history.store.database import Store
    from cursor_chat_history.store.errors import HistoryError
    from cursor_chat_history.store.queries.filters import Filter
    from cursor_chat_history.store.queries.links import commit_conversations, conversation_commits
    from cursor_chat_history.store.queries.listing import list_conversations
    from cursor_chat_history.store.queries.reading import read_conversation
    from cursor_chat_history.store.recording.conversations import record
    from cursor_chat_history.store.search.request import Search
    from cursor_chat_history.store.search.results import search_conversations
    from cursor_chat_history.store.transcript import (
        CommitClaim,
        Edit,
        EditAction,
        Message,
        Role,
        ToolKind,
        Touch,
        Transcript,
    )

__all__ = [
    "CommitClaim",
    "Edit",
    "EditAction",
    "Filter",
    "HistoryError",
    "Message",
    "Role",
    "Search",
    "Store",
    "ToolKind",
    "Touch",
    "Transcript",
    "commit_conversations",
    "conversation_commits",
    "list_conversations",
    "read_conversation",
    "record",
    "search_conversations",
]

_MODULES = {
    "database": ("Store",),
    "errors": ("HistoryError",),
    "queries.filters": ("Filter",),
    "queries.links": ("commit_conversations", "conversation_commits"),
    "queries.listing": ("list_conversations",),
    "queries.reading": ("read_conversation",),
    "recording.conversations": ("record",),
    "search.request": ("Search",),
    "search.results": ("search_conversations",),
    "transcript": ("CommitClaim", "Edit", "EditAction", "Message", "Role", "ToolKind", "Touch", "Transcript"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
