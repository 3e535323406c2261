"""How many tokens conversations used, where their histories say."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.answers.base import TokenUse
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, NUMBER_BITS
from cursor_chat_history.store.database.reading import Reading


class _Sums(NamedTuple):
    input: int
    output: int
    cached: int
    conversations: int


def tokens_used(
    reading: Reading, conversation_keys: Collection[int], after: int = 0, until: int = LAST_NUMBER
) -> tuple[TokenUse | None, int]:
    """Add up the messages between two numbers, leaving out what a fork copied.

    Also gives how many of the conversations have counts.
    """
    sums = reading.only(
        _Sums,
        f"""SELECT sum(input) AS input, sum(output) AS output, sum(cached) AS cached,
            count(DISTINCT key) AS conversations
        FROM conversations
        CROSS JOIN token_counts ON message_id
            BETWEEN (key << {NUMBER_BITS}) + max(inherited_count, :after) + 1
            AND (key << {NUMBER_BITS}) + :until
        WHERE key IN :keys""",
        keys=conversation_keys,
        after=after,
        until=until,
    )
    if not sums.conversations:
        return None, 0
    return TokenUse(input=sums.input, output=sums.output, cached=sums.cached), sums.conversations
