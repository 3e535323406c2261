"""Storing a model's choices, and taking over those of another store."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlmodel import delete

from cursor_chat_history.linker.reasons.choices import Choice, choices_about
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store import Reason, schema
from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.message_ids import message_id
from cursor_chat_history.store.read.commits import commits_named
from cursor_chat_history.store.read.conversations import key_of
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.transaction import WriteTransaction, write


class _ForeignChoice(NamedTuple):
    conversation_id: str | None
    commit_hash: str | None
    about: str
    commit_message: str
    lines: list[str]
    passages: list[str]


def save_choice(store: Database, subject: Subject, chosen: Sequence[Reason]) -> None:
    """Store a choice in place of any for the same lines, or for only some of them."""
    choice = Choice.of(subject, chosen)
    key = subject.conversation_key
    with write(store) as transaction:
        if key is not None:
            query = "SELECT time FROM messages WHERE id = :id"
            time = transaction.value(int, query, id=message_id(key, subject.message_number))
            if time is None:
                return  # it was forgotten while the model was at work
            log_changes(transaction, [Change(CONVERSATION, key, since=time)])  # for recall
        for earlier in choices_about(transaction, key, choice.about):
            if choice.replaces(earlier, subject):
                transaction.run(
                    delete(schema.ChosenReasons).filter_by(conversation_key=key, **earlier._asdict())
                )
        _add(transaction, key, subject.commit.commit_hash if subject.commit else None, choice)


def merge_model_choices(store: Database, other: Database) -> None:
    """Add another store's choices, but for conversations that are not here and lines that have one."""
    with read(other) as reading:
        foreign = reading.rows(
            _ForeignChoice,
            """SELECT conversation_id, commit_hash, about, commit_message, lines, passages
            FROM chosen_reasons
            LEFT JOIN conversations ON conversations.key = conversation_key
            LEFT JOIN commits ON commits.key = commit_key
            ORDER BY chosen_reasons.key""",
        )
    with write(store) as transaction:
        for conversation_id, commit_hash, *columns in foreign:
            choice = Choice._make(columns)
            key = key_of(transaction, conversation_id) if conversation_id else None
            if conversation_id and key is None:
                continue
            if all(own.lines != choice.lines for own in choices_about(transaction, key, choice.about)):
                _add(transaction, key, commit_hash, choice)
                log_changes(transaction, [Change(CONVERSATION, key)] if key else [])


def _add(
    transaction: WriteTransaction, conversation_key: int | None, commit_hash: str | None, choice: Choice
) -> None:
    """Add a row that is deleted with its conversation or, if it has none, with its commit."""
    commits = commits_named(transaction, [commit_hash]) if commit_hash and conversation_key is None else []
    commit_key = commits[0].key if commits else None
    transaction.add(
        schema.ChosenReasons, conversation_key=conversation_key, commit_key=commit_key, **choice._asdict()
    )
