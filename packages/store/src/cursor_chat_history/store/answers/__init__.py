"""The types of the answers that only this project's own packages ask for."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.answers.analytics import Analytics, Overview
    from cursor_chat_history.store.answers.base import Answer, Fate
    from cursor_chat_history.store.answers.conversations import SharedMatch
    from cursor_chat_history.store.answers.links import (
        Abandoned,
        FileCommit,
        FileContext,
        FileConversation,
        KeywordMatch,
        LineChange,
        LineOrigin,
        RangeConversation,
        RangeConversations,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Abandoned",
    "Analytics",
    "Answer",
    "Fate",
    "FileCommit",
    "FileContext",
    "FileConversation",
    "KeywordMatch",
    "LineChange",
    "LineOrigin",
    "Overview",
    "RangeConversation",
    "RangeConversations",
    "SharedMatch",
]
