"""Explaining an edit: reading its conversation, and giving its turn and its reasons."""

from collections.abc import Sequence

from cursor_chat_history.linker.reasons.rank import reasons_for, reasons_mentioning
from cursor_chat_history.linker.reasons.signals import Subject
from cursor_chat_history.linker.reasons.turns import (
    message_at,
    read_turn,
    said_later,
    said_until_turn_ends,
)
from cursor_chat_history.store import Reason, Store, Turn
from cursor_chat_history.store.read.edits import FileAction


def explain_edit(
    store: Store, edit: FileAction, lines: Sequence[str], keywords: Sequence[str] = ()
) -> tuple[Turn | None, list[Reason]]:
    """Give an edit's turn, and its reasons for the `lines` that are asked about.

    An edit that only a hook told of belongs to the turn of its time.
    """
    number = edit.message_number or message_at(store, edit.conversation_key, edit.time)
    if not number:
        return None, []
    subject = Subject(number, edit.path, "\n".join(lines), f"{edit.added.text}\n{edit.removed.text}")
    return explain_message(store, edit.conversation_key, subject, keywords)


def explain_message(
    store: Store, conversation_key: int, subject: Subject, keywords: Sequence[str] = ()
) -> tuple[Turn | None, list[Reason]]:
    """Give the turn of the subject's message, and its reasons.

    Passages that have one of the keywords replace the usual reasons, if there are any.
    """
    said = said_until_turn_ends(store, conversation_key, subject.message_number)
    reasons = []
    if keywords and said:
        later = said_later(store, conversation_key, said[-1].number, keywords=keywords)
        reasons = reasons_mentioning([*said, *later], subject, keywords)
    return read_turn(store, conversation_key, subject.message_number), reasons or reasons_for(said, subject)
