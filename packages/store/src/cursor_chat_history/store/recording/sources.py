"""How far each source has been read, so that the next sync does only new work."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.instants import from_ms, now, to_ms
from cursor_chat_history.store.schema.tables import Source


class EntryRead(NamedTuple):
    conversation_id: str
    fingerprint: str
    message_count: int
    skipped: Mapping[str, int]


class LastRead(NamedTuple):
    stamp: str
    time: datetime
    problems: list[str]


@dataclass(frozen=True)
class SourceContents:
    conversations: int
    messages: int
    silent: int
    """Entries whose records were all skipped: the sign of a format that has changed."""
    silent_lately: int
    """How many of those were read in a row, with none since that gave a message."""
    skipped: Counter[str]


def last_reads(transaction: Transaction) -> dict[str, LastRead]:
    rows = transaction.rows("SELECT name, stamp, read_at, problems FROM sources")
    return {
        name: LastRead(stamp, from_ms(time), problems.splitlines()) for name, stamp, time, problems in rows
    }


def fingerprints(transaction: Transaction, source: str) -> dict[str, str]:
    query = "SELECT conversation_id, fingerprint FROM source_entries WHERE source = ?"
    return dict(transaction.rows(query, (source,)))


def note_entries(transaction: Transaction, source: str, entries: Iterable[EntryRead]) -> None:
    transaction.run_many(
        "INSERT OR REPLACE INTO source_entries VALUES (?, ?, ?, ?, ?, ?)",
        [
            (source, e.conversation_id, e.fingerprint, e.message_count, json.dumps(e.skipped), to_ms(now()))
            for e in entries
        ],
    )


def note_vanished(transaction: Transaction, source: str, conversation_ids: Collection[str]) -> None:
    """The agent deleted these. Our copies stay, and other sources that hold them get another look."""
    names = listed(conversation_ids)
    transaction.run(
        f"DELETE FROM source_entries WHERE source = ? AND conversation_id {AMONG}", (source, names)
    )
    transaction.run(
        f"UPDATE conversations SET source_missing = 1 WHERE source = ? AND conversation_id {AMONG}",
        (source, names),
    )
    read_again(transaction, conversation_ids)


def note_read(
    transaction: Transaction, source: str, stamp: str, problems: Sequence[str], skipped: Mapping[str, int]
) -> None:
    lines = "\n".join(" ".join(problem.split()) for problem in problems).encode(errors="replace").decode()
    transaction.merge(
        Source(name=source, stamp=stamp, read_at=now(), problems=lines, skipped=json.dumps(skipped))
    )


def read_again(transaction: Transaction, conversation_ids: Iterable[str] | None = None) -> None:
    """Have the next sync read these conversations, or all of them, even though their files are unchanged."""
    chosen, parameters = (
        ("1", ()) if conversation_ids is None else (f"conversation_id {AMONG}", (listed(conversation_ids),))
    )
    holders = f"SELECT source FROM source_entries WHERE {chosen}"
    transaction.run(f"UPDATE sources SET stamp = '' WHERE name IN ({holders})", parameters)
    transaction.run(f"UPDATE source_entries SET fingerprint = '' WHERE {chosen}", parameters)


def contents(transaction: Transaction, source: str) -> SourceContents:
    rows = transaction.rows(
        "SELECT message_count, skipped FROM source_entries WHERE source = ? ORDER BY read_at DESC, 1 DESC",
        (source,),
    )
    skipped = Counter(
        json.loads(transaction.value("SELECT skipped FROM sources WHERE name = ?", (source,)) or "{}")
    )
    for _, reasons in rows:
        skipped.update(json.loads(reasons))
    return SourceContents(
        conversations=sum(count > 0 for count, _ in rows),
        messages=sum(count for count, _ in rows),
        silent=sum(count == 0 and reasons != "{}" for count, reasons in rows),
        silent_lately=sum(reasons != "{}" for _, reasons in takewhile(lambda row: not row[0], rows)),
        skipped=skipped,
    )
