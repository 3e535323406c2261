"""Conversations: recording them and reading them back."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.conversations.finding import (
        conversation_key,
        first_activity,
        keys_of,
        shared_ids,
        short_id,
        stored_agents,
        stored_ids,
    )
    from cursor_chat_history.store.conversations.reading import conversation_texts, outline_conversation
    from cursor_chat_history.store.conversations.recording.captures import Capture, record_captures
    from cursor_chat_history.store.conversations.recording.preparing import PreparedTranscript
    from cursor_chat_history.store.conversations.recording.private_files import PrivateFiles
    from cursor_chat_history.store.conversations.recording.transcripts import Origin, record_prepared
    from cursor_chat_history.store.conversations.turns import (
        Said,
        message_at,
        read_turn,
        said_later,
        said_until_turn_ends,
    )
    from cursor_chat_history.store.conversations.work import (
        LinkedFile,
        PlaceUsed,
        Work,
        forks_of,
        linked_files,
        message_text,
        messages_shared_with,
        work_of,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Capture",
    "LinkedFile",
    "Origin",
    "PlaceUsed",
    "PreparedTranscript",
    "PrivateFiles",
    "Said",
    "Work",
    "conversation_key",
    "conversation_texts",
    "first_activity",
    "forks_of",
    "keys_of",
    "linked_files",
    "message_at",
    "message_text",
    "messages_shared_with",
    "outline_conversation",
    "read_turn",
    "record_captures",
    "record_prepared",
    "said_later",
    "said_until_turn_ends",
    "shared_ids",
    "short_id",
    "stored_agents",
    "stored_ids",
    "work_of",
]
