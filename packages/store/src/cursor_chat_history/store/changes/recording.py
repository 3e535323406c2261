"""Adding to the change log, moving through it, and trimming it."""

from collections.abc import Iterable, Sequence

from sqlmodel import col, delete

from cursor_chat_history.store.changes.log import Advance, Change, Consumer, is_pending
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.sql import any_of
from cursor_chat_history.store.database.tables import bookkeeping
from cursor_chat_history.store.database.writing import Writing, among, write


def log_changes(writing: Writing, changes: Iterable[Change]) -> None:
    """Leave word of changes, in the same transaction as they are made."""
    rows = [
        {
            "kind": change.kind,
            "key": change.key,
            "repository_key": change.repository_key,
            "since": change.since,
        }
        for change in changes
    ]
    writing.add_all(bookkeeping.Change, rows)


def save_advance(writing: Writing, advance: Advance) -> None:
    log_changes(writing, advance.later)
    row = {"name": advance.consumer.name, "position": advance.position}
    writing.add_all(bookkeeping.ConsumerPosition, [row], "REPLACE")


def advance_consumer(store: Database, advance: Advance) -> None:
    with write(store) as writing:
        save_advance(writing, advance)


def note_rule_version(store: Database, name: str, version: int, to_derive_again: Iterable[Change]) -> None:
    with write(store) as writing:
        log_changes(writing, to_derive_again)
        save_rule_version(writing, name, version)


def save_rule_version(writing: Writing, name: str, version: int) -> None:
    writing.add_all(bookkeeping.RuleVersion, [{"name": name, "version": version}], "REPLACE")


def trim_log(store: Database, consumers: Sequence[Consumer]) -> None:
    """Drop the changes that none of the consumers, who must be all there are, has yet to deal with."""
    with write(store) as writing:
        is_needed = any_of(map(is_pending, consumers))
        done = writing.column(
            int, "SELECT position FROM changes WHERE :is_needed IS NOT 1", is_needed=is_needed
        )
        writing.run(delete(bookkeeping.Change).where(col(bookkeeping.Change.position).in_(among(done))))
