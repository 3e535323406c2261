"""The request that led to one message, and all that was said up to the end of that turn."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.links import Turn
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, message_id, message_range, number_of
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, any_of, contains
from cursor_chat_history.store.text.words import shortened

_QUOTED_CHARACTERS = 500
IS_PROMPT = "role = 'user' AND tool IS NULL AND subagent IS NULL"
_MESSAGES_BACK = 600
_LONGEST_READ = 40_000


class Said(NamedTuple):
    """A message as a source of reasons. A tool call has no text, unless it is a plan."""

    number: int
    role: str
    tool: str | None
    subagent: str | None
    is_plan: bool
    text: str


class _Place(NamedTuple):
    position: int
    time: datetime
    undone: bool


class _Prompt(NamedTuple):
    id: int
    text: str


def read_turn(store: Database, conversation_key: int, number: int) -> Turn | None:
    with read(store) as reading:
        return turn_around(reading, conversation_key, number)


def turn_around(reading: Reading, conversation_key: int, number: int) -> Turn | None:
    """Quote what the user asked. What was undone is quoted only for a message that was undone too."""
    here = _place_of(reading, conversation_key, number)
    if here is None:
        return None
    prompt = reading.row(
        _Prompt,
        f"""SELECT id, text
        FROM messages
        WHERE position BETWEEN :first AND :here AND {IS_PROMPT} AND undone <= :undone
        ORDER BY position DESC
        LIMIT 1""",
        first=message_id(conversation_key, 0),
        here=here.position,
        undone=here.undone,
    )
    return Turn(
        message_number=number,
        time=here.time,
        prompt_number=number_of(prompt.id) if prompt else None,
        prompt=shortened(prompt.text, _QUOTED_CHARACTERS) if prompt else None,
        whole_prompt=prompt.text if prompt else "",
        undone=here.undone or None,
    )


def said_until_turn_ends(store: Database, conversation_key: int, number: int) -> list[Said]:
    """List the messages up to the end of this one's turn, in order. Far back, only prompts and plans."""
    first, last = message_range(conversation_key)
    with read(store) as reading:
        here = _place_of(reading, conversation_key, number)
        if here is None:
            return []
        plans = _plan_files(reading, conversation_key, number)
        said = reading.rows(
            Said,
            f"""SELECT id & {LAST_NUMBER} AS number, role, tool, subagent, tool_kind IS 'plan' AS is_plan,
                iif(role != 'tool' OR tool_kind = 'plan', substr(text, 1, :longest), '') AS text
            FROM messages
            WHERE position BETWEEN :first AND :end AND undone <= :undone
            AND (position > :here - :back OR role IN ('user', 'notice') OR tool_kind = 'plan' OR id IN :plans)
            AND NOT (tool_kind IS 'plan' AND failed)
            ORDER BY position""",
            first=first,
            here=here.position,
            end=min(_end_of_turn(reading, here.position, last), here.position + _MESSAGES_BACK),
            undone=here.undone,
            back=_MESSAGES_BACK,
            longest=_LONGEST_READ,
            plans=[message_id(conversation_key, plan) for plan in plans],
        )
    return [
        message._replace(is_plan=True, text=plans[message.number]) if message.number in plans else message
        for message in said
    ]


def said_later(
    store: Database,
    conversation_key: int,
    number: int,
    *,
    turns: int | None = None,
    keywords: Sequence[str] = (),
) -> list[Said]:
    """List the prompts, replies and plans after a message, in so many more turns or with a keyword."""
    _, last = message_range(conversation_key)
    with read(store) as reading:
        here = _place_of(reading, conversation_key, number)
        if here is None:
            return []
        end = last if turns is None else _end_of_turn(reading, here.position, last, turns)
        return reading.rows(
            Said,
            f"""SELECT id & {LAST_NUMBER} AS number, role, tool, subagent, tool_kind IS 'plan' AS is_plan,
                substr(text, 1, :longest) AS text
            FROM messages
            WHERE position BETWEEN :here + 1 AND :end AND undone <= :undone AND :has_keyword
            AND (role IN ('user', 'assistant') OR (tool_kind = 'plan' AND NOT failed))
            ORDER BY position
            LIMIT :limit""",
            here=here.position,
            end=end,
            undone=here.undone,
            has_keyword=any_of(contains("text", keyword) for keyword in keywords) if keywords else Sql("1"),
            longest=_LONGEST_READ,
            limit=_MESSAGES_BACK,
        )


def _end_of_turn(reading: Reading, position: int, last: int, turns_later: int = 0) -> int:
    next_prompt = reading.value(
        int,
        f"""SELECT position
        FROM messages
        WHERE position BETWEEN :here + 1 AND :last AND {IS_PROMPT}
        ORDER BY position
        LIMIT 1 OFFSET :skipped""",
        here=position,
        last=last,
        skipped=turns_later,
    )
    return next_prompt - 1 if next_prompt else last


def _plan_files(reading: Reading, conversation_key: int, other_than: int) -> dict[int, str]:
    """Give the text of each plan or design that was written to a file, by its message's number."""
    return reading.mapping(
        int,
        str,
        f"""SELECT message_id & {LAST_NUMBER}, substr(added, 1, :longest)
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND action = 'create' AND message_id != :own AND name LIKE '%.md'
        AND (name LIKE '%plan%' OR name LIKE '%design%'
            OR location LIKE '%/plans/%' OR location LIKE '%/specs/%')""",
        key=conversation_key,
        own=message_id(conversation_key, other_than),
        longest=_LONGEST_READ,
    )


def _place_of(reading: Reading, conversation_key: int, number: int) -> _Place | None:
    query = "SELECT position, time, undone FROM messages WHERE id = :id"
    return reading.row(_Place, query, id=message_id(conversation_key, number))


def first_standing(reading: Reading, conversation_key: int, numbers: Sequence[int]) -> int:
    """Pick the first of these messages that was not undone, or else the very first."""
    id_ = reading.value(
        int,
        "SELECT id FROM messages WHERE id IN :ids ORDER BY undone, position LIMIT 1",
        ids=[message_id(conversation_key, number) for number in numbers],
    )
    return number_of(id_) if id_ else numbers[0]


def message_at(store: Database, conversation_key: int, time: int) -> int | None:
    """Give the number of the last message that had been said by then."""
    first, last = message_range(conversation_key)
    with read(store) as reading:
        return reading.value(
            int,
            f"""SELECT id & {LAST_NUMBER}
            FROM messages
            WHERE position BETWEEN :first AND :last AND time <= :time AND NOT time_inferred
            ORDER BY position DESC
            LIMIT 1""",
            first=first,
            last=last,
            time=time,
        )
