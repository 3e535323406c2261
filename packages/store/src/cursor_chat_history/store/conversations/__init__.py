"""Conversations: recording them and reading them back."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.conversations.finding import (
        first_activity,
        short_id,
        stored_agents,
        stored_ids,
    )
    from cursor_chat_history.store.conversations.reading import conversation_texts, outline_conversation
    from cursor_chat_history.store.conversations.recording.captures import Capture, record_captures
    from cursor_chat_history.store.conversations.recording.preparing import (
        OutputFilter,
        PreparedTranscript,
        prepare,
    )
    from cursor_chat_history.store.conversations.recording.transcripts import Origin, record_prepared
    from cursor_chat_history.store.conversations.turns import read_turn
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Capture",
    "Origin",
    "OutputFilter",
    "PreparedTranscript",
    "conversation_texts",
    "first_activity",
    "outline_conversation",
    "prepare",
    "read_turn",
    "record_captures",
    "record_prepared",
    "short_id",
    "stored_agents",
    "stored_ids",
]
