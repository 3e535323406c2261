"""Finding one's way in a conversation that is too long to read at once."""

from typing import NamedTuple

from cursor_chat_history.store.conversations.reading import standing_commits
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, message_id, message_range
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.errors import NotFoundError

_STOP_CHARACTERS = 200


class Part(NamedTuple):
    """Some messages that follow one another. Each is named by its number, which need not tell its place."""

    first: int
    last: int
    skipped: int
    """How many come before `first`."""
    earlier: int | None
    later: int | None
    """The messages just outside the part."""
    final: int
    """The conversation's last message."""


class Stop(NamedTuple):
    """A prompt, or a commit at the last message that went into it."""

    position: int
    number: int
    text: str
    undone: bool
    commit_hash: str | None


class Outline(NamedTuple):
    stops: list[Stop]
    earlier: int | None
    later: int | None
    """The numbers of the nearest prompts that were left out."""


def part_holding(store: Database, conversation_key: int, number: int | None, size: int) -> Part | None:
    """Cut a conversation into parts of `size` messages, and find the one with this message, or the first.

    None if it has no messages.
    """
    first, last = message_range(conversation_key)
    with read(store) as reading:
        here = first if number is None else _position_of(reading, conversation_key, number)
        query = "SELECT count(*) FROM messages WHERE position >= :first AND position < :here"
        skipped = reading.count(query, first=first, here=here) // size * size
        before = min(skipped, 1)
        in_order = f"SELECT id & {LAST_NUMBER} FROM messages WHERE position BETWEEN :first AND :last"
        numbers = reading.column(
            int,
            f"{in_order} ORDER BY position LIMIT :limit OFFSET :offset",
            first=first,
            last=last,
            limit=before + size + 1,
            offset=skipped - before,
        )
        final = reading.count(f"{in_order} ORDER BY position DESC LIMIT 1", first=first, last=last)
    if not numbers:
        return None
    inside = numbers[before : before + size]
    return Part(
        first=inside[0],
        last=inside[-1],
        skipped=skipped,
        earlier=numbers[0] if before else None,
        later=numbers[-1] if numbers[-1] != inside[-1] else None,
        final=final,
    )


def outline_around(store: Database, conversation_key: int, number: int | None, reach: int) -> Outline:
    """List up to `reach` prompts on either side of a message, with the commits among them."""
    first, last = message_range(conversation_key)
    with read(store) as reading:
        here = first if number is None else _position_of(reading, conversation_key, number)
        before = _prompts(reading, first, here - 1, "DESC", reach + 1)
        after = _prompts(reading, here, last, "ASC", reach + 1)
        commits = _commits(reading, conversation_key)
    earlier = before.pop() if len(before) > reach else None
    later = after.pop() if len(after) > reach else None
    if earlier:
        commits = [stop for stop in commits if stop.position > earlier.position]
    if later:
        commits = [stop for stop in commits if stop.position < later.position]
    return Outline(
        stops=sorted([*before, *after, *commits], key=lambda stop: stop.position),
        earlier=earlier.number if earlier else None,
        later=later.number if later else None,
    )


def _position_of(reading: Reading, conversation_key: int, number: int) -> int:
    position = None
    if 0 < number <= LAST_NUMBER:
        query = "SELECT position FROM messages WHERE id = :id"
        position = reading.value(int, query, id=message_id(conversation_key, number))
    if position is None:
        raise NotFoundError(f"This conversation has no message {number}.")
    return position


def _prompts(reading: Reading, start: int, end: int, direction: str, limit: int) -> list[Stop]:
    return reading.rows(
        Stop,
        f"""SELECT position, id & {LAST_NUMBER} AS number, substr(text, 1, :longest) AS text, undone,
            NULL AS commit_hash
        FROM messages
        WHERE position BETWEEN :start AND :end AND role = 'user' AND tool IS NULL AND subagent IS NULL
        ORDER BY position {direction}
        LIMIT :limit""",
        longest=_STOP_CHARACTERS,
        start=start,
        end=end,
        limit=limit,
    )


def _commits(reading: Reading, conversation_key: int) -> list[Stop]:
    """One that was linked by hand names no message, and comes last."""
    first, last = message_range(conversation_key, first=0)
    return reading.rows(
        Stop,
        f"""SELECT coalesce(position, :last) AS position, coalesce(id & {LAST_NUMBER}, 0) AS number,
            substr(message, 1, instr(message || char(10), char(10)) - 1) AS text, 0 AS undone, commit_hash
        FROM links
        CROSS JOIN commits ON commits.key = commit_key
        LEFT JOIN messages ON id = :first + (SELECT max(value) FROM json_each(message_numbers))
        WHERE conversation_key = :key AND commit_key IN :standing
        ORDER BY authored_at""",
        first=first,
        last=last,
        key=conversation_key,
        standing=list(standing_commits(reading, conversation_key)),
    )
