"""The exchange around one message."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.links import Turn
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_id, message_range, number_of
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.text.words import shortened

_QUOTED_CHARACTERS = 500
_GO_AHEAD_WORDS = 6


class _Place(NamedTuple):
    position: int
    time: datetime
    undone: bool


class _Said(NamedTuple):
    id: int
    position: int
    text: str


def read_turn(store: Database, conversation_key: int, number: int) -> Turn | None:
    with read(store) as reading:
        return turn_around(reading, conversation_key, number)


def turn_around(reading: Reading, conversation_key: int, number: int) -> Turn | None:
    """Quote what the user asked, what the agent said just before the message, and how it summed up.

    What was undone is quoted only for a message that was undone too.
    """
    query = "SELECT position, time, undone FROM messages WHERE id = :id"
    here = reading.row(_Place, query, id=message_id(conversation_key, number))
    if here is None:
        return None
    first, last = message_range(conversation_key)

    def nearest(role: str, start: int, end: int, order: str, condition: str = "1") -> _Said | None:
        return reading.row(
            _Said,
            f"""SELECT id, position, text
            FROM messages
            WHERE position BETWEEN :start AND :end AND role = :role AND undone <= :undone AND {condition}
            ORDER BY position {order}
            LIMIT 1""",
            start=start,
            end=end,
            role=role,
            undone=here.undone,
        )

    prompt = nearest("user", first, here.position, "DESC")
    next_prompt = nearest("user", here.position + 1, last, "ASC")
    turn_start = prompt.position if prompt else first
    turn_end = next_prompt.position if next_prompt else last
    earlier = None
    if prompt and len(prompt.text.split(maxsplit=_GO_AHEAD_WORDS)) < _GO_AHEAD_WORDS:
        earlier = nearest("user", first, turn_start - 1, "DESC", "length(text) > 30")
    return Turn(
        message_number=number,
        time=here.time,
        prompt_number=number_of(prompt.id) if prompt else None,
        earlier_prompt=_quoted(earlier),
        prompt=_quoted(prompt),
        said=_quoted(nearest("assistant", turn_start, here.position, "DESC")),
        outcome=_quoted(nearest("assistant", here.position + 1, turn_end, "DESC", "subagent IS NULL")),
        undone=here.undone or None,
    )


def first_standing(reading: Reading, conversation_key: int, numbers: Sequence[int]) -> int:
    """Pick the first of these messages that was not undone, or else the very first."""
    id_ = reading.value(
        int,
        "SELECT id FROM messages WHERE id IN :ids ORDER BY undone, position LIMIT 1",
        ids=[message_id(conversation_key, number) for number in numbers],
    )
    return number_of(id_) if id_ else numbers[0]


def _quoted(message: _Said | None) -> str | None:
    return shortened(message.text, _QUOTED_CHARACTERS) if message else None
