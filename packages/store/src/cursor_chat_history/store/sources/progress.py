"""How far each source has been read, so that the next sync does only new work."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import columns_of, read
from cursor_chat_history.store.database.sql import Sql


class LastRead(NamedTuple):
    name: str
    stamp: str
    """Stands for the state that all the source's files were in."""
    read_at: datetime
    problems: list[str]
    skipped: dict[str, int]
    glancing_since: int | None
    """Since this time, in epoch milliseconds, only what came after the source's bookmark was looked at."""


class SourceEntry(NamedTuple):
    """One conversation of a source, as it was when it was read."""

    conversation_id: str
    fingerprint: str
    resume_point: str | None
    message_count: int
    skipped: dict[str, int]


@dataclass(frozen=True)
class SourceContents:
    conversations: int
    messages: int
    silent: int
    """Entries whose records were all skipped: the sign of a format that has changed."""
    silent_lately: int
    """How many of those were read in a row, with none since that gave a message."""
    skipped: Counter[str]
    skipped_in: dict[str, str]
    """For each reason, the id of the conversation in which it was met last."""


def last_reads(store: Database) -> dict[str, LastRead]:
    with read(store) as reading:
        rows = reading.rows(LastRead, f"SELECT {columns_of(LastRead, 'sources')} FROM sources")
    return {row.name: row for row in rows}


def bookmark_of(store: Database, source: str) -> str | None:
    """Give what the source's reader left to tell, next time, which conversations may have changed."""
    with read(store) as reading:
        return reading.value(str, "SELECT bookmark FROM sources WHERE name = :source", source=source)


def source_entries(
    store: Database, source: str, conversation_ids: Collection[str] | None = None
) -> list[SourceEntry]:
    """List what a source held, or some of it, with what was read last coming first."""
    is_chosen = Sql("1") if conversation_ids is None else Sql("conversation_id IN :ids", ids=conversation_ids)
    with read(store) as reading:
        return reading.rows(
            SourceEntry,
            """SELECT conversation_id, fingerprint, resume_point, message_count, skipped
            FROM source_entries
            WHERE source = :source AND :is_chosen
            ORDER BY read_at DESC, message_count DESC""",
            source=source,
            is_chosen=is_chosen,
        )


def source_contents(store: Database, source: str) -> SourceContents:
    entries = source_entries(store, source)
    last = last_reads(store).get(source)
    skipped = Counter(last.skipped if last else {})
    skipped_in: dict[str, str] = {}
    for entry in entries:
        skipped.update(entry.skipped)
        for reason in entry.skipped:
            skipped_in.setdefault(reason, entry.conversation_id)
    latest_empty = takewhile(lambda entry: not entry.message_count, entries)
    return SourceContents(
        conversations=sum(1 for entry in entries if entry.message_count),
        messages=sum(entry.message_count for entry in entries),
        silent=sum(1 for entry in entries if entry.skipped and not entry.message_count),
        silent_lately=sum(1 for entry in latest_empty if entry.skipped),
        skipped=skipped,
        skipped_in=skipped_in,
    )
