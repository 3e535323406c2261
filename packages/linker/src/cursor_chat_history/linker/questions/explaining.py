"""Putting an edit's turn and its reasons into an answer."""

from collections.abc import Sequence

from cursor_chat_history.linker.reasons import Subject, reasons_for
from cursor_chat_history.store import Reason, Store, Turn
from cursor_chat_history.store.conversations import message_at, read_turn, said_until_turn_ends
from cursor_chat_history.store.links import FileAction


def explain_edit(store: Store, edit: FileAction, lines: Sequence[str]) -> tuple[Turn | None, list[Reason]]:
    """`lines` are what is asked about. An edit that only a hook told of belongs to the turn of its time."""
    number = edit.message_number or message_at(store, edit.conversation_key, edit.time)
    if not number:
        return None, []
    subject = Subject(number, edit.path, "\n".join(lines), f"{edit.added.text}\n{edit.removed.text}")
    return explain_message(store, edit.conversation_key, subject)


def explain_message(
    store: Store, conversation_key: int, subject: Subject
) -> tuple[Turn | None, list[Reason]]:
    said = said_until_turn_ends(store, conversation_key, subject.message_number)
    return read_turn(store, conversation_key, subject.message_number), reasons_for(said, subject)
