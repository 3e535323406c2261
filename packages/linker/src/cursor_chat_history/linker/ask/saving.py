"""Storing a model's choices, and taking over those of another store."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.reasons.choices import Choice, choices_about
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store import Reason
from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.message_ids import message_id
from cursor_chat_history.store.read.conversations import key_of
from cursor_chat_history.store.read.exclusions import is_excluded
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.transaction import WriteTransaction, write


class _ForeignChoice(NamedTuple):
    conversation_id: str | None
    top: str | None
    about: str
    commit_message: str
    lines: list[str]
    passages: list[str]


def save_choice(store: Database, top: str, subject: Subject, chosen: Sequence[Reason]) -> None:
    """Store a choice in place of any for the same lines, or for some of them. `top` is the repository's."""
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
                transaction.delete("chosen_reasons", conversation_key=key, **earlier._asdict())
        _add(transaction, key, top, choice)


def merge_model_choices(store: Database, other: Database, moved: Mapping[str, str]) -> None:
    """Add another store's choices, but for conversations that are not here and lines that have one.

    `moved` tells where each of the other machine's folders is on this one.
    """
    with read(other) as reading:
        foreign = reading.rows(
            _ForeignChoice,
            """SELECT conversation_id, top, about, commit_message, lines, passages
            FROM chosen_reasons
            LEFT JOIN conversations ON conversations.key = conversation_key
            LEFT JOIN repositories ON repositories.key = chosen_reasons.repository_key
            ORDER BY chosen_reasons.key""",
        )
    tops = {row.top: row.top and moved.get(row.top) for row in foreign}
    excluded_tops = {top for top in tops.values() if top and is_excluded(store, top)}
    with write(store) as transaction:
        for conversation_id, top, *columns in foreign:
            choice = Choice._make(columns)
            key = key_of(transaction, conversation_id) if conversation_id else None
            if (conversation_id and key is None) or tops[top] in excluded_tops:
                continue
            if all(own.lines != choice.lines for own in choices_about(transaction, key, choice.about)):
                _add(transaction, key, tops[top], choice)
                log_changes(transaction, [Change(CONVERSATION, key)] if key else [])


def _add(
    transaction: WriteTransaction, conversation_key: int | None, top: str | None, choice: Choice
) -> None:
    """Add a row that is deleted with its conversation, or when the repository at `top` is excluded."""
    repository_key = transaction.value(int, "SELECT key FROM repositories WHERE top = :top", top=top)
    owners = {"conversation_key": conversation_key, "repository_key": repository_key}
    transaction.add("chosen_reasons", **owners, **choice._asdict())
