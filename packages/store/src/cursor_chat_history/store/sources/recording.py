"""Noting what has been read, and what must be read again."""

from collections.abc import Collection, Iterable

from sqlmodel import col, delete, select, true, update

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables import bookkeeping
from cursor_chat_history.store.database.tables.conversations import Conversation
from cursor_chat_history.store.database.writing import Writing, among, write
from cursor_chat_history.store.sources.progress import LastRead, SourceEntry
from cursor_chat_history.store.times.instants import now_ms, to_ms

_Entry = bookkeeping.SourceEntry


def save_entries(writing: Writing, source: str, entries: Iterable[SourceEntry]) -> None:
    rows = [{**entry._asdict(), "source": source, "read_at": now_ms()} for entry in entries]
    writing.add_all(_Entry, rows, "REPLACE")


def finish_source(store: Database, last: LastRead, bookmark: str | None, vanished: Collection[str]) -> None:
    """Note that a source has been read. Our copies of the `vanished` conversations stay, and are marked."""
    with write(store) as writing:
        if vanished:
            _note_vanished(writing, last.name, vanished)
        row = {**last._asdict(), "read_at": to_ms(last.read_at), "bookmark": bookmark}
        writing.add_all(bookkeeping.Source, [row], "REPLACE")


def read_again(writing: Writing, conversation_ids: Collection[str] | None = None) -> None:
    """Have the next sync read these conversations, or all of them, even though their files are unchanged."""
    is_chosen = (
        true() if conversation_ids is None else col(_Entry.conversation_id).in_(among(conversation_ids))
    )
    holds_one = col(bookkeeping.Source.name).in_(select(_Entry.source).where(is_chosen))
    writing.run(update(bookkeeping.Source).where(holds_one).values(stamp="", bookmark=None))
    writing.run(update(_Entry).where(is_chosen).values(fingerprint="", resume_point=None))


def _note_vanished(writing: Writing, source: str, conversation_ids: Collection[str]) -> None:
    vanished = among(conversation_ids)
    writing.run(delete(_Entry).filter_by(source=source).where(col(_Entry.conversation_id).in_(vanished)))
    writing.run(
        update(Conversation)
        .filter_by(source=source)
        .where(col(Conversation.conversation_id).in_(vanished))
        .values(source_missing=True)
    )
    read_again(writing, conversation_ids)  # another source may hold them
