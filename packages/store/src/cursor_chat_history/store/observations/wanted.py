"""Whose turns are worth summing up. Only timelines and conversations with no title have a use for it."""

from collections.abc import Collection

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read


def wanted_conversations(store: Database, conversation_keys: Collection[int]) -> list[int]:
    """Pick them from among these. A last reply that a hook reported is not kept, so its turn cannot wait."""
    with read(store) as reading:
        return reading.column(
            int,
            """SELECT key
            FROM conversations
            WHERE key IN :keys AND (title IS NULL OR closing_words NOT NULL OR EXISTS (
                SELECT 1
                FROM publishing_settings
                CROSS JOIN conversation_files ON conversation_key = conversations.key
                CROSS JOIN files ON files.key = file_key
                WHERE +files.repository_key = publishing_settings.repository_key))""",
            keys=conversation_keys,
        )


def conversations_in(store: Database, repository_key: int) -> list[int]:
    """List the keys of the conversations that had to do with any of a repository's files."""
    with read(store) as reading:
        return reading.column(
            int,
            """SELECT DISTINCT conversation_key
            FROM files
            CROSS JOIN conversation_files ON file_key = files.key
            WHERE repository_key = :repository""",
            repository=repository_key,
        )
