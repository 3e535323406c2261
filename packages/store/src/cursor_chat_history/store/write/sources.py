"""Noting what has been read from each source, so that a sync does only new work, and what to read again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement
from sqlmodel import col, select, true, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.write.transaction import WriteTransaction, among


class SourceEntry(NamedTuple):
    """One conversation of a source, as it was when it was read."""

    conversation_id: str
    fingerprint: str
    resume_point: str | None
    message_count: int
    skipped: dict[str, int]


def save_entries(transaction: WriteTransaction, source: str, entries: Iterable[SourceEntry]) -> None:
    rows = [{**entry._asdict(), "source": source, "read_at": now_ms()} for entry in entries]
    transaction.add_all(schema.SourceEntry, rows, "REPLACE")


def read_again(transaction: WriteTransaction, conversation_ids: Collection[str] | None = None) -> None:
    """Have the next sync read these conversations, or all of them, even though their files are unchanged."""
    is_chosen: ColumnElement[bool] = true()
    if conversation_ids is not None:
        is_chosen = col(schema.SourceEntry.conversation_id).in_(among(conversation_ids))
    has_one = col(schema.Source.name).in_(select(schema.SourceEntry.source).where(is_chosen))
    transaction.run(update(schema.Source).where(has_one).values(stamp="", bookmark=None))
    transaction.run(update(schema.SourceEntry).where(is_chosen).values(fingerprint="", resume_point=None))
