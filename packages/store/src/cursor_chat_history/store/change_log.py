"""Reading the change log. Each consumer has a position in it, and deals with what lies beyond."""

# MERGED store.changes.log: Reading the change log. Each consumer has a position in it, and deals with what lies beyond.
# MERGED store.observations.folders (part): Observations by folder, for a program that publishes them there.
# MERGED store.embeddings.finding (part): Reading the index of meanings.

from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.store.sqlite import Database, Sql, read

CONVERSATION = "conversation"
"""A conversation's messages or edits changed."""
PLACEMENT = "placement"
"""A conversation's files turned out to be in another place, or the user took a commit from it."""
COMMIT = "commit"
"""A repository got a commit, or one of its commits turned out to be a rewrite."""
OBSERVATION = "observation"
"""An observation was saved, undone or restored."""
LINKS = "links"
"""A commit's links were decided."""
SHARED = "shared"
"""A repository got notes that somebody shared."""

TO_EMBED = "conversation to embed"


class Change(NamedTuple):
    kind: str
    """One of those above, or a consumer's own word for work that it leaves for later."""
    key: int
    """Of the conversation, commit, observation or repository."""
    repository_key: int | None = None
    since: int | None = None
    """The time of a conversation's earliest message that is affected. None for all of them."""
    position: int = 0


class Consumer(NamedTuple):
    name: str
    kinds: Sequence[str]
    repository_key: int | None = None
    """If given, it takes only that repository's changes."""


class Advance(NamedTuple):
    """A consumer's new position. It is saved together with the work that it stands for."""

    consumer: Consumer
    position: int
    later: Sequence[Change] = ()
    """To add to the log."""


def pending_changes(store: Database, consumer: Consumer, limit: int = -1) -> list[Change]:
    """List what the consumer has yet to deal with, oldest first."""
    with read(store) as transaction:
        return transaction.rows(
            Change,
            """SELECT kind, key, repository_key, since, position
            FROM changes
            WHERE :is_pending
            ORDER BY position
            LIMIT :limit""",
            is_pending=is_pending(consumer),
            limit=limit,
        )


def has_pending_changes(store: Database, *consumers: Consumer) -> bool:
    with read(store) as transaction:
        return any(
            transaction.exists("SELECT 1 FROM changes WHERE :is_pending", is_pending=is_pending(consumer))
            for consumer in consumers
        )


def position_of(store: Database, consumer: Consumer) -> int:
    with read(store) as transaction:
        return transaction.count("SELECT position FROM consumers WHERE name = :name", name=consumer.name)


def rule_version(store: Database, name: str) -> int:
    """Tell which version of a rule made what is derived by it. 0 if none has been noted."""
    with read(store) as transaction:
        return transaction.count("SELECT version FROM rule_versions WHERE name = :name", name=name)


def is_pending(consumer: Consumer) -> Sql:
    in_repository = "1" if consumer.repository_key is None else "repository_key = :repository"
    return Sql(
        f"""kind IN :kinds
        AND {in_repository}
        AND position > coalesce((SELECT position FROM consumers WHERE name = :name), 0)""",
        kinds=consumer.kinds,
        repository=consumer.repository_key,
        name=consumer.name,
    )


PUBLISHING = Consumer("publishing", [OBSERVATION])
