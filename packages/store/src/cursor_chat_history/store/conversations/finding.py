"""Finding a conversation by its key, or by an id that may be shortened."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, columns_of, read
from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.text.words import shortened, storable

IMPORTED = "import"
"""The source of a conversation that came from another machine."""
_LAST_CHARACTER = "\U0010ffff"
_SHORT_ID = 8


class StoredConversation(NamedTuple):
    key: int
    conversation_id: str
    agent: str
    format: str
    workspace_root: str | None
    project_name: str | None
    branch: str | None
    model: str | None
    title: str | None
    first_message: str | None
    summary: str | None
    ai_summary: str | None
    searchable_text: str | None
    last_hook_event: str | None
    created_at: datetime
    updated_at: datetime
    times_inferred: bool
    source: str | None
    source_missing: bool
    sounds_solved: bool
    sounds_stuck: bool
    message_count: int
    prompt_count: int
    reply_count: int
    tool_call_count: int
    code_block_count: int
    edit_count: int
    file_count: int
    size: int

    @property
    def has_code(self) -> bool:
        return self.code_block_count + self.edit_count > 0


_COLUMNS = columns_of(StoredConversation, "conversations").replace(
    "conversations.title", "coalesce(title, work_title) AS title"
)
_SELECT = f"SELECT {_COLUMNS} FROM conversations"


def conversation_named(reading: Reading, name: str) -> StoredConversation:
    """Find one by its id, with or without the agent's prefix, or by the start of either."""
    name = storable(name).strip()
    column = "conversation_id" if ":" in name else "bare_id"
    found = reading.rows(
        StoredConversation,
        f"{_SELECT} WHERE :name != '' AND {column} BETWEEN :name AND :last ORDER BY {column} LIMIT 9",
        name=name,
        last=name + _LAST_CHARACTER,
    )
    whole = [row for row in found if row.conversation_id == name]
    whole_but_for_prefix = [row for row in found if row.conversation_id.endswith(f":{name}")]
    found = whole or whole_but_for_prefix or found
    if not found:
        _refuse_shared(reading, name)
        raise NotFoundError(
            f"No conversation has the id {shortened(name, 80)!r}. List or search to find its id."
        )
    if len(found) > 1:
        some = ", ".join(row.conversation_id for row in found[:4])
        raise AmbiguousError(f"The id {name!r} is ambiguous: it fits {some}. Give more of it.")
    return found[0]


def shared_ids(store: Database, name: str) -> list[str]:
    """List the conversations that are known from shared notes, and whose id begins so."""
    with read(store) as reading:
        return list(_shared_by(reading, name))


def _shared_by(reading: Reading, name: str) -> dict[str, str]:
    return reading.mapping(
        str,
        str,
        """SELECT DISTINCT conversation_id, shared_by
        FROM shared_parts
        CROSS JOIN shared_notes ON shared_notes.key = note_key
        WHERE :name != '' AND instr(':' || conversation_id, ':' || :name)""",
        name=name,
    )


def _refuse_shared(reading: Reading, name: str) -> None:
    for conversation_id, shared_by in _shared_by(reading, name).items():
        raise NotFoundError(
            f"{conversation_id} is not on this machine. {shared_by} shared only the quotes that `why` gives."
        )


def conversations_by_key(reading: Reading, keys: Sequence[int]) -> list[StoredConversation]:
    """Read conversations in the order of their keys."""
    found = {
        row.key: row for row in reading.each(StoredConversation, f"{_SELECT} WHERE key IN :keys", keys=keys)
    }
    return [found[key] for key in keys if key in found]


def key_of(reading: Reading, conversation_id: str) -> int | None:
    return reading.value(int, "SELECT key FROM conversations WHERE conversation_id = :id", id=conversation_id)


def keys_of(store: Database, conversation_ids: Sequence[str]) -> list[int]:
    """Give the keys of those that are stored."""
    with read(store) as reading:
        query = "SELECT key FROM conversations WHERE conversation_id IN :ids"
        return reading.column(int, query, ids=conversation_ids)


def conversation_key(store: Database, name: str) -> int:
    with read(store) as reading:
        return conversation_named(reading, name).key


def stored_ids(store: Database) -> list[str]:
    with read(store) as reading:
        return reading.column(str, "SELECT conversation_id FROM conversations")


def stored_agents(store: Database) -> list[str]:
    with read(store) as reading:
        return reading.column(str, "SELECT DISTINCT agent FROM conversations")


def first_activity(store: Database) -> int | None:
    """Tell when the oldest conversation began, a teammate's shared one included."""
    with read(store) as reading:
        return reading.value(
            int,
            """SELECT min(time) FROM (
                SELECT min(created_at) AS time FROM conversations
                UNION ALL SELECT min(time) FROM shared_parts)""",
        )


def short_id(store: Database, conversation_id: str) -> str:
    """Shorten an id to eight characters, or more where ids begin alike, as those made from a clock do."""
    bare = conversation_id.split(":", 1)[-1]
    with read(store) as reading:
        alike = reading.column(
            str,
            """SELECT bare_id
            FROM conversations
            WHERE bare_id BETWEEN :start AND :last AND conversation_id != :id""",
            start=bare[:_SHORT_ID],
            last=bare[:_SHORT_ID] + _LAST_CHARACTER,
            id=conversation_id,
        )
    if bare in alike:
        return conversation_id
    shared = max((len(os.path.commonprefix([bare, other])) for other in alike), default=0)  # noqa: RUF071
    return bare[: max(_SHORT_ID, shared + 1)]
