"""A conversation's own row: adding it, rewording it and deleting it."""

from sqlmodel import delete

from cursor_chat_history.store.conversations.recording.messages import delete_messages
from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.search_index import index_conversations, unindex_conversation
from cursor_chat_history.store.database.tables.conversations import Conversation
from cursor_chat_history.store.database.writing import Values, Writing


def add_conversation(writing: Writing, conversation_id: str, agent: str, time: int) -> int:
    return writing.add(
        Conversation,
        conversation_id=conversation_id,
        bare_id=conversation_id.split(":", 1)[-1],
        agent=agent,
        created_at=time,
        updated_at=time,
    )


def rewrite_summaries(writing: Writing, key: int, columns: Values) -> None:
    unindex_conversation(writing, key)
    writing.change(Conversation, key, **columns)
    index_conversations(writing, [key])


def delete_conversation(writing: Writing, key: int) -> None:
    delete_messages(writing, *message_range(key))
    unindex_conversation(writing, key)
    writing.run(delete(Conversation).filter_by(key=key))
