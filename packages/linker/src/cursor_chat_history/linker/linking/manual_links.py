"""The links that the user made or removed by hand, in a form that another store can take in."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.read.commits import commits_named
from cursor_chat_history.store.read.conversations import key_of
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.links import chosen_by_hand, record_link, remove_link
from cursor_chat_history.store.write.transaction import WriteTransaction, write


class ManualChoice(NamedTuple):
    """A link that the user made or removed by hand.

    It describes its commit, which the machine that imports it may not have fetched yet.
    """

    conversation_id: str
    is_linked: bool
    confidence: float
    files: list[str]
    commit_hash: str
    author: str
    message: str
    authored_at: int


def choices_by_hand(store: Database, conversation_ids: Collection[str]) -> list[ManualChoice]:
    with read(store) as transaction:
        return transaction.rows(
            ManualChoice,
            """SELECT conversation_id, is_linked, confidence, files, commit_hash, author, message, authored_at
            FROM (
                SELECT conversation_key, commit_key, 1 AS is_linked, confidence,
                    (SELECT json_group_array(path) FROM link_files WHERE link_key = links.key) AS files
                FROM links
                WHERE status = 'manual'
                UNION ALL
                SELECT conversation_key, commit_key, 0, 0, '[]' FROM link_removals)
            JOIN conversations ON conversations.key = conversation_key
            JOIN commits ON commits.key = commit_key
            WHERE conversation_id IN :ids""",
            ids=list(conversation_ids),
        )


def merge_choices(store: Database, choices: Iterable[ManualChoice]) -> int:
    """Make another store's choices here, and return how many were new. One that was made here wins."""
    made = 0
    for choice in choices:
        with write(store) as transaction:
            key = key_of(transaction, choice.conversation_id)
            if key is None or key in chosen_by_hand(transaction, _commit_key(transaction, choice)):
                continue
        if choice.is_linked:
            record_link(store, choice.conversation_id, choice.commit_hash, choice.files, choice.confidence)
        else:
            remove_link(store, choice.conversation_id, choice.commit_hash)
        made += 1
    return made


def _commit_key(transaction: WriteTransaction, choice: ManualChoice) -> int:
    """Find a choice's commit, or add what the choice says of it."""
    for commit in commits_named(transaction, [choice.commit_hash]):
        return commit.key
    # The rest is filled in when a repository turns out to have it.
    return transaction.add(
        "commits",
        commit_hash=choice.commit_hash,
        repo_path="",
        branch=None,
        author=choice.author,
        parents=[],
        authored_at=choice.authored_at,
        committed_at=choice.authored_at,
        created_at=now_ms(),
        message=redact(choice.message, typed=False),
    )
