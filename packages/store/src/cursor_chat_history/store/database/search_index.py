"""The FTS5 indexes. They keep no text of their own, so a row is taken out by quoting what it held."""

from collections.abc import Collection
from contextlib import closing

from sqlalchemy import ColumnElement
from sqlmodel import col, column, func, insert, literal, select, table

from cursor_chat_history.store.database.file import Database, connect, naming_faults
from cursor_chat_history.store.database.sql import as_json
from cursor_chat_history.store.database.tables.conversations import Conversation, Message
from cursor_chat_history.store.database.writing import Writing, among
from cursor_chat_history.store.errors import StoreError

INDEXES = ("message_search", "conversation_search", "shared_search")

_MESSAGE_FIELDS = ("text", "extra_terms")
_CONVERSATION_FIELDS = ("title", "ai_summary", "searchable_text", "extra_terms")
_MESSAGES = table("message_search", *map(column, ("message_search", "rowid", *_MESSAGE_FIELDS)))
_CONVERSATIONS = table(
    "conversation_search", *map(column, ("conversation_search", "rowid", *_CONVERSATION_FIELDS))
)


def index_messages(writing: Writing, spans: Collection[tuple[int, int]]) -> None:
    """Index the messages in these spans of ids. One statement does it: FTS5 writes a segment after each."""
    span = func.json_each(as_json(sorted(spans))).table_valued("value")
    within = col(Message.id).between(
        func.json_extract(span.c.value, "$[0]"), func.json_extract(span.c.value, "$[1]")
    )
    rows = select(Message.id, Message.text, Message.extra_terms).select_from(span).join(Message, within)
    writing.run(insert(_MESSAGES).from_select(["rowid", *_MESSAGE_FIELDS], rows))


def unindex_messages(writing: Writing, first_id: int, last_id: int) -> None:
    rows = select(literal("delete"), Message.id, Message.text, Message.extra_terms)
    rows = rows.where(col(Message.id).between(first_id, last_id))
    writing.run(insert(_MESSAGES).from_select(list(_MESSAGES.columns), rows))


def index_conversations(writing: Writing, keys: Collection[int]) -> None:
    rows = select(Conversation.key).add_columns(*_conversation_fields())
    rows = rows.where(col(Conversation.key).in_(among(keys)))
    writing.run(insert(_CONVERSATIONS).from_select(["rowid", *_CONVERSATION_FIELDS], rows))


def unindex_conversation(writing: Writing, key: int) -> None:
    rows = select(literal("delete"), Conversation.key).add_columns(*_conversation_fields())
    rows = rows.where(col(Conversation.key) == key)
    writing.run(insert(_CONVERSATIONS).from_select(list(_CONVERSATIONS.columns), rows))


def compact(store: Database) -> None:
    """Rewrite the file so that nothing deleted is left in a free page, an index or the log."""
    with naming_faults(store.path), closing(connect(store.path)) as connection:
        for index in INDEXES:
            connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        connection.execute("VACUUM")
        is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise StoreError(f"Another program is reading {store.path}. Close it and try again.")


def _conversation_fields() -> list[ColumnElement[str]]:
    return [getattr(Conversation, name) for name in _CONVERSATION_FIELDS]
