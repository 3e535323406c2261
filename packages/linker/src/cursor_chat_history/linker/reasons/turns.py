"""Reading the request that led to one message, and what was said up to the end of its turn or after it."""

from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.store import Turn
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, message_range
from cursor_chat_history.store.read.messages import IS_PROMPT, position_in_conversation, turn_around
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, any_of, contains, read

_MESSAGES_BACK = 600
_LONGEST_READ = 40_000
_BOTH_ENDS = """iif(length(text) <= :longest + 2000, text,
    substr(text, 1, :longest) || char(10, 10) || substr(text, -2000))"""
_ASKS_WHY = "(text LIKE 'why %' OR text LIKE 'why?' OR text LIKE 'how come%') AND length(text) < 300"


class SpokenMessage(NamedTuple):
    """A message as a source of reasons. A tool call has no text, unless it is a plan."""

    number: int
    role: str
    tool: str | None
    subagent: str | None
    is_plan: bool
    text: str


def read_turn(store: Database, conversation_key: int, number: int) -> Turn | None:
    """Read the request that led to a message."""
    with read(store) as transaction:
        return turn_around(transaction, conversation_key, number)


def said_until_turn_ends(store: Database, conversation_key: int, number: int) -> list[SpokenMessage]:
    """List the messages up to the end of this one's turn, in order. Far back, only prompts and plans.

    The next turn is included if the user only asked why.
    """
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        here = position_in_conversation(transaction, conversation_key, number)
        if here is None:
            return []
        plans = _plan_files(transaction, conversation_key, number)
        said = transaction.rows(
            SpokenMessage,
            f"""SELECT id & {LAST_NUMBER} AS number, role, tool, subagent, tool_kind IS 'plan' AS is_plan,
                iif(role != 'tool' OR tool_kind = 'plan', {_BOTH_ENDS}, '') AS text
            FROM messages
            WHERE position BETWEEN :first AND :end AND undone <= :undone
            AND (position > :here - :back OR role IN ('user', 'notice') OR tool_kind = 'plan' OR id IN :plans)
            AND NOT (tool_kind IS 'plan' AND failed)
            ORDER BY position""",
            first=first,
            here=here.position,
            end=min(_end_with_explanation(transaction, here.position, last), here.position + _MESSAGES_BACK),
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
) -> list[SpokenMessage]:
    """List the prompts, replies and plans after a message, in so many more turns or with a keyword."""
    _, last = message_range(conversation_key)
    with read(store) as transaction:
        here = position_in_conversation(transaction, conversation_key, number)
        if here is None:
            return []
        end = last if turns is None else _end_of_turn(transaction, here.position, last, turns)
        return transaction.rows(
            SpokenMessage,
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


def message_at(store: Database, conversation_key: int, time: int) -> int | None:
    """Give the number of the last message that had been said by then."""
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        return transaction.value(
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


def _end_of_turn(transaction: ReadTransaction, position: int, last: int, turns_later: int = 0) -> int:
    """Give the last position in the turn that `position` is in, or in one so many turns later."""
    next_prompt = transaction.value(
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


def _end_with_explanation(transaction: ReadTransaction, position: int, last: int) -> int:
    """Give the last position in this turn, or in the next if that asks why and changes nothing."""
    end = _end_of_turn(transaction, position, last)
    if not transaction.exists(f"SELECT 1 FROM messages WHERE position = :next AND {_ASKS_WHY}", next=end + 1):
        return end
    later_end = _end_of_turn(transaction, position, last, turns_later=1)
    edits = "SELECT 1 FROM messages WHERE position BETWEEN :end + 1 AND :later_end AND tool_kind = 'edit'"
    return end if transaction.exists(edits, end=end, later_end=later_end) else later_end


def _plan_files(transaction: ReadTransaction, conversation_key: int, other_than: int) -> dict[int, str]:
    """Give the text of each plan or design that was written to a file, by its message's number."""
    return transaction.mapping(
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
