"""A fork opens with a copy of another conversation and does not say which. The copy must not count twice."""

from itertools import takewhile
from typing import NamedTuple

from cursor_chat_history.store.changes.log import CONVERSATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.database.message_ids import NUMBER_BITS, message_range, number_of
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.tables.conversations import Conversation
from cursor_chat_history.store.database.writing import Writing


class _Member(NamedTuple):
    key: int
    conversation_id: str
    inherited_count: int
    forked_at: int | None


class _Message(NamedTuple):
    id: int
    time: int
    identity: int | str
    """A call goes by its time and its text, since a fork lacks the files of subagents that tell the rest."""
    role: str


def settle_forks(writing: Writing, extent: Extent) -> None:
    """Work out, for each conversation of its agent that shares a prompt with it, how much is a copy."""
    # If no other has a prompt of this part, they went their own ways before it.
    if len(_sharing_a_prompt(writing, extent)) > 1:
        settle_family(writing, relatives(writing, extent.key))


def relatives(reading: Reading, key: int) -> list[int]:
    return _sharing_a_prompt(reading, Extent.whole(key))


def _sharing_a_prompt(reading: Reading, extent: Extent) -> list[int]:
    return reading.column(
        int,
        f"""SELECT DISTINCT other.id >> {NUMBER_BITS}
        FROM messages AS own
        CROSS JOIN messages AS other ON other.digest = own.digest AND other.role IN ('user', 'notice')
        CROSS JOIN conversations ON conversations.key = other.id >> {NUMBER_BITS}
        WHERE own.id BETWEEN :first AND :last
        AND agent = (SELECT agent FROM conversations WHERE key = :key)
        AND own.role IN ('user', 'notice') AND NOT own.time_inferred""",
        first=extent.first_id,
        last=extent.last_id,
        key=extent.key,
    )


def settle_family(writing: Writing, keys: list[int]) -> None:
    query = "SELECT key, conversation_id, inherited_count, forked_at FROM conversations WHERE key IN :keys"
    threads = {
        member: _main_thread(writing, member.key) for member in writing.rows(_Member, query, keys=keys)
    }

    def age(member: _Member) -> tuple[int, list[int], str]:
        """The original was made first, or else stopped or went on first after the part that they share."""
        return member.forked_at or 0, [message.time for message in threads[member]], member.conversation_id

    seen: set[int | str] = set()
    for member in sorted(threads, key=age):
        copied = list(takewhile(lambda message: message.identity in seen, threads[member]))
        has_copied_reply = any(message.role not in ("user", "notice") for message in copied)
        count = number_of(copied[-1].id) if has_copied_reply else 0
        if count != member.inherited_count:
            writing.change(Conversation, member.key, inherited_count=count)
            log_changes(writing, [Change(CONVERSATION, member.key)])
        seen.update(message.identity for message in threads[member])


def _main_thread(reading: Reading, key: int) -> list[_Message]:
    first, last = message_range(key)
    query = """SELECT id, time, iif(role = 'tool', time || ' ' || text, digest) AS identity, role
        FROM messages
        WHERE id BETWEEN :first AND :last AND subagent IS NULL"""
    return reading.rows(_Message, query, first=first, last=last)
