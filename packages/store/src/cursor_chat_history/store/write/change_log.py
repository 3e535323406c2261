"""Adding to the change log, subscribing to it, advancing through it, and trimming it."""

from collections.abc import Iterable

from cursor_chat_history.store.change_log import (
    Advance,
    Change,
    Consumer,
    all_subscriptions,
    find_subscription,
    is_pending,
    require_subscription,
)
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.sqlite import Database, any_of
from cursor_chat_history.store.write.transaction import WriteTransaction, write


def log_changes(transaction: WriteTransaction, changes: Iterable[Change]) -> None:
    """Add changes to the log, in the same transaction as they are made."""
    rows = [
        {
            "kind": change.kind,
            "key": change.key,
            "repository_key": change.repository_key,
            "since": change.since,
        }
        for change in changes
    ]
    transaction.add_all("changes", rows)


def subscribe(transaction: WriteTransaction, consumer: Consumer, *, from_now: bool = False) -> bool:
    """Have the log keep the consumer's changes until it has dealt with them. Returns whether it is new.

    A new subscriber begins with what the log still has, or else `from_now`. Earlier changes may have been
    trimmed, so one that needs the whole past must read that from the tables.

    Subscribing again keeps the position, and writes nothing unless the kinds or the repository differ.
    """
    if not consumer.kinds:
        raise InvalidInputError(f"{consumer.name!r} must name the kinds of change that it wants.")
    stored = find_subscription(transaction, consumer.name)
    if stored is None:
        position = transaction.count("SELECT max(position) FROM changes") if from_now else 0
        _save_subscription(transaction, consumer, position)
    elif not stored.is_for(consumer):
        _save_subscription(transaction, consumer, stored.position)
    return stored is None


def unsubscribe(transaction: WriteTransaction, consumer: Consumer) -> None:
    """Stop keeping changes for the consumer, and forget its position. It need not have subscribed."""
    transaction.delete("consumers", name=consumer.name)


def advance_consumer(store: Database, advance: Advance) -> None:
    """Save a subscriber's new position in a transaction of its own."""
    with write(store) as transaction:
        save_advance(transaction, advance)


def save_advance(transaction: WriteTransaction, advance: Advance) -> None:
    """Save a subscriber's new position, and log the work that it leaves for later."""
    require_subscription(transaction, advance.consumer)
    log_changes(transaction, advance.later)
    _save_subscription(transaction, advance.consumer, advance.position)


def trim_log(store: Database) -> None:
    """Drop the changes that no subscriber has yet to deal with."""
    with write(store) as transaction:
        subscriptions = all_subscriptions(transaction)
        is_needed = any_of(is_pending(subscription, subscription.position) for subscription in subscriptions)
        done = transaction.column(
            int, "SELECT position FROM changes WHERE :is_needed IS NOT 1", is_needed=is_needed
        )
        transaction.delete_among("changes", "position", done)


def note_rule_version(store: Database, name: str, version: int, to_derive_again: Iterable[Change]) -> None:
    """Save a rule's new version, together with the changes that have its results derived again."""
    with write(store) as transaction:
        log_changes(transaction, to_derive_again)
        save_rule_version(transaction, name, version)


def save_rule_version(transaction: WriteTransaction, name: str, version: int) -> None:
    transaction.add_all("rule_versions", [{"name": name, "version": version}], "REPLACE")


def _save_subscription(transaction: WriteTransaction, consumer: Consumer, position: int) -> None:
    row = {
        "name": consumer.name,
        "position": position,
        "kinds": list(consumer.kinds),
        "repository_key": consumer.repository_key,
    }
    transaction.add_all("consumers", [row], "REPLACE")
