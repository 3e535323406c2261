"""How far each source has been read, so that the next sync does only new work."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read


class LastRead(NamedTuple):
    name: str
    stamp: str
    """Stands for the state that all the source's files were in."""
    read_at: datetime
    problems: list[str]
    skipped: dict[str, int]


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
        rows = reading.rows(LastRead, "SELECT name, stamp, read_at, problems, skipped FROM sources")
    return {row.name: row for row in rows}


def source_entries(store: Database, source: str) -> list[SourceEntry]:
    """List what a source held, with what was read last coming first."""
    with read(store) as reading:
        return reading.rows(
            SourceEntry,
            """SELECT conversation_id, fingerprint, resume_point, message_count, skipped
            FROM source_entries
            WHERE source = :source
            ORDER BY read_at DESC, message_count DESC""",
            source=source,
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
