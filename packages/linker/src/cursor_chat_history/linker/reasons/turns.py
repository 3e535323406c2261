"""Reading the request that led to one message, and what was said up to the end of its turn or after it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.store import Turn
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, message_range
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.read.messages import IS_PROMPT, position_in_conversation, turn_around
from cursor_chat_history.store.read.word_index import Term
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, any_of, contains, read
from cursor_chat_history.store.words import STOP_WORDS, split_names

_MESSAGES_BACK = 600
_TURNS_BACK = 30
_FIRST_REQUESTS = 3
_LAST_REQUESTS = 30
_WORDS_SOUGHT = 12
_WORD = lazy_regex(r"[^\W_]{3,}")
_IS_REQUEST = """(role = 'user' OR tool_kind = 'plan'
    OR role = 'notice' AND (subagent NOT NULL OR substr(messages.text, 1, 100) LIKE '%plan%'))"""
_LONGEST_READ = 40_000
_BOTH_ENDS = """iif(length(text) <= :longest + 2000, text,
    substr(text, 1, :longest) || char(10, 10) || substr(text, -2000))"""
_LONGEST_REMARK = 300
_ASKS_WHY = lazy_regex(r"why[ ?]|how come", re.IGNORECASE)

DENIES = lazy_regex(r"\W*(?:no\W+)?(?:that|you)(?:.s|.re| is| are) (?:wrong|mistaken|not true)\b", re.I)
"""A prompt that opens so says that the agent's account is false."""


class SpokenMessage(NamedTuple):
    """A message as a source of reasons. A tool call has no text, unless it is a plan."""

    number: int
    role: str
    tool: str | None
    subagent: str | None
    is_plan: bool
    text: str
    is_edit: bool = False


def read_turn(store: Database, conversation_key: int, number: int) -> Turn | None:
    """Read the request that led to a message."""
    with read(store) as transaction:
        return turn_around(transaction, conversation_key, number)


def said_until_turn_ends(store: Database, conversation_key: int, number: int) -> list[SpokenMessage]:
    """List the messages up to the end of this one's turn, in order. Far back, only some prompts and plans.

    The next turn is included if the user only asked why, or denied the agent's account.
    """
    first, last = message_range(conversation_key)
    with read(store) as transaction:
        here = position_in_conversation(transaction, conversation_key, number)
        if here is None:
            return []
        plans = _plan_files(transaction, conversation_key, number)
        start = _start_of_recent_turns(transaction, first, here.position)
        end = min(_end_with_explanation(transaction, here.position, last), here.position + _MESSAGES_BACK)
        far_back = _far_back(transaction, conversation_key, number, start)
        said = transaction.rows(
            SpokenMessage,
            f"""SELECT id & {LAST_NUMBER} AS number, role, tool, subagent, tool_kind IS 'plan' AS is_plan,
                iif(role != 'tool' OR tool_kind = 'plan', {_BOTH_ENDS}, '') AS text,
                tool_kind IS 'edit' AS is_edit
            FROM messages
            WHERE (position BETWEEN :start AND :end OR id IN :others) AND +position <= :end
            AND undone <= :undone AND NOT (tool_kind IS 'plan' AND failed)
            ORDER BY +position""",
            start=start,
            end=end,
            undone=here.undone,
            longest=_LONGEST_READ,
            others=[*far_back, *(message_id(conversation_key, plan) for plan in plans)],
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
                substr(text, 1, :longest) AS text, 0 AS is_edit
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


def _start_of_recent_turns(transaction: ReadTransaction, first: int, position: int) -> int:
    """Give the position from which all that was said is read."""
    earliest = max(first, position - _MESSAGES_BACK + 1)
    prompts = transaction.column(
        int,
        f"""SELECT position FROM messages
        WHERE position BETWEEN :earliest AND :here AND {IS_PROMPT}
        ORDER BY position DESC
        LIMIT :limit""",
        earliest=earliest,
        here=position,
        limit=_TURNS_BACK + 1,
    )
    return prompts[-2] if len(prompts) > _TURNS_BACK else earliest


def _far_back(transaction: ReadTransaction, conversation_key: int, number: int, start: int) -> list[int]:
    """Pick the ids of the prompts and plans before a position that may still explain a message's edits.

    Of very many, those are the first, the last, and the last that have each of the edits' longest words.
    So an edit costs no more in a long conversation than in a short one.
    """
    first, _ = message_range(conversation_key)
    requests = Sql(f"position BETWEEN :first AND :start - 1 AND {_IS_REQUEST}", first=first, start=start)
    in_order = "SELECT id FROM messages WHERE :requests ORDER BY position {} LIMIT :limit"
    latest = transaction.column(int, in_order.format("DESC"), requests=requests, limit=_LAST_REQUESTS)
    if len(latest) < _LAST_REQUESTS:
        return latest
    picked = latest + transaction.column(
        int, in_order.format("ASC"), requests=requests, limit=_FIRST_REQUESTS
    )
    for word in _longest_words(transaction, conversation_key, number):
        picked += transaction.column(
            int,
            """SELECT id FROM message_search CROSS JOIN messages ON id = message_search.rowid
            WHERE message_search MATCH :word AND message_search.rowid BETWEEN :first AND :before AND :requests
            ORDER BY message_search.rowid DESC
            LIMIT 1""",
            word=Term(word).match,
            first=first,
            before=min(latest) - 1,
            requests=requests,
        )
    return picked


def _longest_words(transaction: ReadTransaction, conversation_key: int, number: int) -> list[str]:
    """List the longest words that a message's edits added, with names taken apart. Those are the rarest."""
    added = transaction.column(
        str,
        "SELECT substr(added, 1, :longest) FROM edits WHERE conversation_key = :key AND message_id = :id",
        longest=_LONGEST_READ,
        key=conversation_key,
        id=message_id(conversation_key, number),
    )
    words = set(_WORD.findall(split_names(" ".join(added)).lower())) - STOP_WORDS
    return sorted(words, key=lambda word: (-len(word), word))[:_WORDS_SOUGHT]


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
    """Give the last position in this turn, or in the next if that asks why or denies what was said."""
    end = _end_of_turn(transaction, position, last)
    query = "SELECT text FROM messages WHERE position = :next AND length(text) < :longest"
    remark = transaction.value(str, query, next=end + 1, longest=_LONGEST_REMARK) or ""
    if not (_ASKS_WHY.match(remark) or DENIES.match(remark)):
        return end
    later_end = _end_of_turn(transaction, position, last, turns_later=1)
    edits = "SELECT 1 FROM messages WHERE position BETWEEN :end + 1 AND :later_end AND tool_kind = 'edit'"
    if not transaction.exists(edits, end=end, later_end=later_end):
        return later_end
    return end + 1 if DENIES.match(remark) else end  # the rest of that turn is about its own edits


def _plan_files(transaction: ReadTransaction, conversation_key: int, other_than: int) -> dict[int, str]:
    """Give the text of each plan or design that was written to a file, by its message's number."""
    return transaction.mapping(
        int,
        str,
        f"""SELECT message_id & {LAST_NUMBER}, substr(added, 1, :longest)
        FROM conversation_files AS used
        CROSS JOIN files ON files.key = used.file_key
        CROSS JOIN edits ON edits.file_key = files.key AND +edits.conversation_key = :key
        WHERE used.conversation_key = :key AND kind = 'edited'
        AND action = 'create' AND message_id != :own AND name LIKE '%.md'
        AND (name LIKE '%plan%' OR name LIKE '%design%'
            OR location LIKE '%/plans/%' OR location LIKE '%/specs/%')""",
        key=conversation_key,
        own=message_id(conversation_key, other_than),
        longest=_LONGEST_READ,
    )
