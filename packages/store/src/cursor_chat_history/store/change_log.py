"""Reading the change log, which tells the features that derive things from the store what is new.

A consumer subscribes to some kinds of change, reads those past its position, and saves its new position
together with its work. The log keeps a change until every subscriber that wants it has done so.
Subscribing and advancing are in `write/change_log.py`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, all_of, read

CONVERSATION = "conversation"
"""A conversation's messages or edits changed."""
REASSIGNED = "placement"
"""A conversation's files were assigned to another repository, or the user took a commit from it."""
COMMIT = "commit"
"""A repository got a commit, or one of its commits turned out to be a rewrite."""
OBSERVATION = "observation"
"""An observation was saved, undone or restored."""
LINKS = "links"
"""A commit's links were decided."""
SHARED = "shared"
"""A repository got notes that somebody shared."""
TO_EMBED = "conversation to embed"
"""A conversation's embeddings were dropped, and must be made again."""

_SELECT_SUBSCRIPTIONS = "SELECT name, position, kinds, repository_key FROM consumers"


class NotSubscribedError(HistoryError):
    """A consumer read or advanced, and the log has not been keeping its changes."""


class Change(NamedTuple):
    """One entry of the log."""

    kind: str
    """One of those above, or a consumer's own word for work that it leaves for later."""
    key: int
    """The key of the conversation, commit, observation or repository.

    The row may have been deleted since, which is not logged, and its key given to another.
    """
    repository_key: int | None = None
    since: int | None = None
    """The time of a conversation's earliest message that is affected. None for all of them."""
    position: int = 0


class Consumer(NamedTuple):
    """A reader of the log, and the changes that it wants. Its name is unique in a store."""

    name: str
    kinds: Sequence[str]
    repository_key: int | None = None
    """If given, it takes only that repository's changes, and is unsubscribed when that is removed."""


class Subscription(NamedTuple):
    """What the store has of a consumer that has subscribed."""

    name: str
    position: int
    """The position of the last change that it has dealt with."""
    kinds: list[str]
    """Empty for a row from before subscriptions. Every kind is kept for it."""
    repository_key: int | None

    def is_for(self, consumer: Consumer) -> bool:
        """Tell whether it names the same changes as the consumer does."""
        return set(self.kinds) == set(consumer.kinds) and self.repository_key == consumer.repository_key


class Advance(NamedTuple):
    """A consumer's new position. It is saved together with the work that it stands for."""

    consumer: Consumer
    position: int
    later: Sequence[Change] = ()
    """Changes to add to the log, for work that is left for later."""


def pending_changes(store: Database, consumer: Consumer, limit: int = -1) -> list[Change]:
    """List what the consumer has yet to deal with, oldest first. It must have subscribed."""
    with read(store) as transaction:
        position = require_subscription(transaction, consumer).position
        return transaction.rows(
            Change,
            """SELECT kind, key, repository_key, since, position
            FROM changes
            WHERE :is_pending
            ORDER BY position
            LIMIT :limit""",
            is_pending=is_pending(consumer, position),
            limit=limit,
        )


def is_any_subscriber_behind(store: Database, consumers: Iterable[Consumer]) -> bool:
    """Tell whether any of these consumers is subscribed and has changes to deal with."""
    with read(store) as transaction:
        positions = transaction.mapping(str, int, "SELECT name, position FROM consumers")
        for consumer in consumers:
            if consumer.name not in positions:
                continue
            condition = is_pending(consumer, positions[consumer.name])
            if transaction.exists("SELECT 1 FROM changes WHERE :is_pending", is_pending=condition):
                return True
    return False


def position_of(store: Database, consumer: Consumer) -> int:
    """Give the position of the last change that a subscriber has dealt with."""
    with read(store) as transaction:
        return require_subscription(transaction, consumer).position


def rule_version(store: Database, name: str) -> int:
    """Tell which version of a rule made what is derived by it. 0 if none has been noted."""
    with read(store) as transaction:
        return transaction.count("SELECT version FROM rule_versions WHERE name = :name", name=name)


def all_subscriptions(transaction: ReadTransaction) -> list[Subscription]:
    return transaction.rows(Subscription, _SELECT_SUBSCRIPTIONS)


def find_subscription(transaction: ReadTransaction, name: str) -> Subscription | None:
    return transaction.row(Subscription, f"{_SELECT_SUBSCRIPTIONS} WHERE name = :name", name=name)


def require_subscription(transaction: ReadTransaction, consumer: Consumer) -> Subscription:
    """Give the consumer's subscription. Raises `NotSubscribedError` if there is none for those changes."""
    subscription = find_subscription(transaction, consumer.name)
    if subscription is None:
        raise NotSubscribedError(f"{consumer.name!r} must subscribe to the change log before it uses it.")
    if subscription.kinds and not subscription.is_for(consumer):
        raise NotSubscribedError(f"{consumer.name!r} subscribed to other changes, and must subscribe again.")
    return subscription


def is_pending(consumer: Consumer | Subscription, position: int) -> Sql:
    """Make the condition that a row of `changes` is one that the consumer wants, and is past the position."""
    conditions = [Sql("position > :position", position=position)]
    if consumer.kinds:
        conditions.append(Sql("kind IN :kinds", kinds=consumer.kinds))
    if consumer.repository_key is not None:
        conditions.append(Sql("repository_key = :repository", repository=consumer.repository_key))
    return all_of(conditions)
