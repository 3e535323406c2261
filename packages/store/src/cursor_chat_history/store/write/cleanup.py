"""Text that was taken out of the tables, and may linger elsewhere. The note outlives an interruption."""

from collections.abc import Collection, Iterable

from sqlmodel import col, delete, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.transaction import WriteTransaction, among, compact, write


def schedule_cleanup(transaction: WriteTransaction, conversation_ids: Iterable[str]) -> None:
    rows = [{"conversation_id": name, "in_free_pages": True} for name in conversation_ids]
    transaction.add_all(schema.Leftover, rows, "REPLACE")


def clear_free_pages(store: Database) -> None:
    with read(store) as reading:
        lingering = reading.column(str, "SELECT conversation_id FROM leftovers WHERE in_free_pages")
    if not lingering:
        return
    compact(store)
    with write(store) as writing:
        is_cleared = col(schema.Leftover.conversation_id).in_(among(lingering))
        writing.run(update(schema.Leftover).where(is_cleared).values(in_free_pages=False))


def mark_cleared(store: Database, conversation_ids: Collection[str]) -> None:
    with write(store) as transaction:
        is_cleared = col(schema.Leftover.conversation_id).in_(among(conversation_ids))
        transaction.run(delete(schema.Leftover).filter_by(in_free_pages=False).where(is_cleared))
