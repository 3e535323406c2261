"""Noting what has been read from each source, so that a sync does only new work, and what to read again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.sqlite import Sql
from cursor_chat_history.store.write.transaction import WriteTransaction


class SourceEntry(NamedTuple):
    """One conversation of a source, as it was when it was read."""

    conversation_id: str
    fingerprint: str
    resume_point: str | None
    message_count: int
    skipped: dict[str, int]


def save_entries(transaction: WriteTransaction, source: str, entries: Iterable[SourceEntry]) -> None:
    rows = [{**entry._asdict(), "source": source, "read_at": now_ms()} for entry in entries]
    transaction.add_all("source_entries", rows, "REPLACE")


def read_again(transaction: WriteTransaction, conversation_ids: Collection[str] | None = None) -> None:
    """Have the next sync read these conversations, or all of them, even though their files are unchanged."""
    is_chosen = (
        Sql("1") if conversation_ids is None else Sql("conversation_id IN :ids", ids=list(conversation_ids))
    )
    transaction.run(
        """UPDATE sources SET stamp = '', bookmark = NULL
        WHERE name IN (SELECT source FROM source_entries WHERE :is_chosen)""",
        is_chosen=is_chosen,
    )
    transaction.run(
        "UPDATE source_entries SET fingerprint = '', resume_point = NULL WHERE :is_chosen",
        is_chosen=is_chosen,
    )
