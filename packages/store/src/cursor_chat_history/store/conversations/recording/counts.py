"""How much a conversation holds. When only its end is read again, only that is counted again."""

from typing import NamedTuple

from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.database.reading import Reading, columns_of


class Counts(NamedTuple):
    message_count: int
    prompt_count: int
    reply_count: int
    tool_call_count: int
    size: int
    times_inferred: int
    code_block_count: int


_NOTHING = Counts(0, 0, 0, 0, 0, 0, 0)


def counts_before(reading: Reading, extent: Extent) -> Counts:
    """Count what comes before the extent. Ask before anything in it changes."""
    if extent.is_whole:
        return _NOTHING
    query = f"SELECT {columns_of(Counts, 'conversations')} FROM conversations WHERE key = :key"
    held = reading.only(Counts, query, key=extent.key)
    earlier = Counts(*(whole - part for whole, part in zip(held, _counts_in(reading, extent), strict=True)))
    return earlier._replace(times_inferred=held.times_inferred)


def count_columns(reading: Reading, extent: Extent, earlier: Counts = _NOTHING) -> dict[str, int]:
    """Give the columns of `conversations` that count its messages."""
    total = Counts(*map(sum, zip(earlier, _counts_in(reading, extent), strict=True)))
    return total._replace(times_inferred=bool(total.times_inferred))._asdict()


def _counts_in(reading: Reading, extent: Extent) -> Counts:
    return reading.only(
        Counts,
        """SELECT
            count(*) AS message_count,
            count(*) FILTER (WHERE role = 'user' AND tool IS NULL AND NOT undone) AS prompt_count,
            count(*) FILTER (WHERE role = 'assistant' AND subagent IS NULL AND NOT undone) AS reply_count,
            count(*) FILTER (WHERE role = 'tool') AS tool_call_count,
            coalesce(sum(length(text)), 0) AS size,
            coalesce(max(time_inferred), 0) AS times_inferred,
            (SELECT count(*) FROM code_blocks WHERE message_id BETWEEN :first AND :last) AS code_block_count
        FROM messages
        WHERE id BETWEEN :first AND :last""",
        first=extent.first_id,
        last=extent.last_id,
    )
