"""The few words that name a conversation where many are shown at once."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read

_MOST_BRANCHES = 200


class Label(NamedTuple):
    conversation_id: str
    title: str | None
    agent: str
    updated_at: datetime
    shared_by: str | None
    """The teammate whose conversation it is, if its messages are not on this machine."""


def labels_of(store: Database, conversation_ids: Collection[str]) -> dict[str, Label]:
    with read(store) as reading:
        labels = reading.each(
            Label,
            """SELECT conversation_id, coalesce(title, work_title, first_message) AS title, agent, updated_at,
                NULL AS shared_by
            FROM conversations
            WHERE conversation_id IN :ids""",
            ids=conversation_ids,
        )
        return {label.conversation_id: label for label in labels}


def stored_branches(store: Database) -> list[str]:
    """List the branches that conversations were held on, latest first."""
    with read(store) as reading:
        return reading.column(
            str,
            """SELECT branch
            FROM conversations
            WHERE branch NOT NULL
            GROUP BY branch
            ORDER BY max(updated_at) DESC
            LIMIT :limit""",
            limit=_MOST_BRANCHES,
        )
