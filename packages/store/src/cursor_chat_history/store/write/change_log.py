"""Adding to the change log, moving through it, and trimming it."""

from collections.abc import Iterable, Sequence

from sqlmodel import col, delete

from cursor_chat_history.store import schema
from cursor_chat_history.store.change_log import Advance, Change, Consumer, is_pending
from cursor_chat_history.store.sqlite import Database, any_of
from cursor_chat_history.store.write.transaction import WriteTransaction, among, write


def log_changes(transaction: WriteTransaction, changes: Iterable[Change]) -> None:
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
    transaction.add_all(schema.Change, rows)


def save_advance(transaction: WriteTransaction, advance: Advance) -> None:
    log_changes(transaction, advance.later)
    row = {"name": advance.consumer.name, "position": advance.position}
    transaction.add_all(schema.ConsumerPosition, [row], "REPLACE")


def advance_consumer(store: Database, advance: Advance) -> None:
    with write(store) as transaction:
        save_advance(transaction, advance)


def note_rule_version(store: Database, name: str, version: int, to_derive_again: Iterable[Change]) -> None:
    with write(store) as transaction:
        log_changes(transaction, to_derive_again)
        save_rule_version(transaction, name, version)


def save_rule_version(transaction: WriteTransaction, name: str, version: int) -> None:
    transaction.add_all(schema.RuleVersion, [{"name": name, "version": version}], "REPLACE")


def trim_log(store: Database, consumers: Sequence[Consumer]) -> None:
    """Drop the changes that none of the consumers, who must be all there are, has yet to deal with."""
    with write(store) as transaction:
        is_needed = any_of(map(is_pending, consumers))
        done = transaction.column(
            int, "SELECT position FROM changes WHERE :is_needed IS NOT 1", is_needed=is_needed
        )
        transaction.run(delete(schema.Change).where(col(schema.Change.position).in_(among(done))))
