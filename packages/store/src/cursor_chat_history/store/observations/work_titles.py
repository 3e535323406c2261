"""The titles that conversations take from their observations."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from cursor_chat_history.store.changes.recording import save_rule_version
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.sql import Sql
from cursor_chat_history.store.database.tables.conversations import Conversation
from cursor_chat_history.store.database.writing import write


class ObservedWork(NamedTuple):
    conversation_key: int
    title: str
    size: int
    """That of its edits, in characters. 0 if it was undone."""
    file_names: list[str]


def observed_work(store: Database, conversation_keys: Collection[int] | None) -> list[ObservedWork]:
    """List the observations of those of these conversations, or of all, that have no title of their own."""
    is_chosen = (
        Sql("1") if conversation_keys is None else Sql("conversations.key IN :keys", keys=conversation_keys)
    )
    with read(store) as reading:
        return reading.rows(
            ObservedWork,
            """SELECT conversation_key, observations.title,
                (SELECT coalesce(sum(length(added) + length(removed)), 0)
                    FROM edits
                    LEFT JOIN messages ON messages.id = edits.message_id
                    WHERE observation_key = observations.key AND undone IS NOT 1) AS size,
                (SELECT json_group_array(name)
                    FROM observation_files
                    CROSS JOIN files ON files.key = file_key
                    WHERE observation_key = observations.key) AS file_names
            FROM conversations
            CROSS JOIN observations ON conversation_key = conversations.key
            WHERE conversations.title IS NULL AND :is_chosen
            ORDER BY observations.key""",
            is_chosen=is_chosen,
        )


def save_work_titles(store: Database, titles: Mapping[int, str | None], rules_version: int) -> None:
    with write(store) as writing:
        writing.change_all(Conversation, {key: {"work_title": title} for key, title in titles.items()})
        save_rule_version(writing, "titles", rules_version)
