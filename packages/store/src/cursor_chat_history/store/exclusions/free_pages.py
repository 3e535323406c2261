"""Text that was taken out of the tables, and may linger elsewhere. The note outlives an interruption."""

from collections.abc import Collection, Iterable

from sqlmodel import col, delete, update

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.search_index import compact
from cursor_chat_history.store.database.tables.bookkeeping import Leftover
from cursor_chat_history.store.database.writing import Writing, among, write


def note_leftovers(writing: Writing, conversation_ids: Iterable[str]) -> None:
    rows = [{"conversation_id": name, "in_free_pages": True} for name in conversation_ids]
    writing.add_all(Leftover, rows, "REPLACE")


def clear_free_pages(store: Database) -> None:
    with read(store) as reading:
        lingering = reading.column(str, "SELECT conversation_id FROM leftovers WHERE in_free_pages")
    if not lingering:
        return
    compact(store)
    with write(store) as writing:
        is_cleared = col(Leftover.conversation_id).in_(among(lingering))
        writing.run(update(Leftover).where(is_cleared).values(in_free_pages=False))


def mark_cleared(store: Database, conversation_ids: Collection[str]) -> None:
    with write(store) as writing:
        is_cleared = col(Leftover.conversation_id).in_(among(conversation_ids))
        writing.run(delete(Leftover).filter_by(in_free_pages=False).where(is_cleared))
