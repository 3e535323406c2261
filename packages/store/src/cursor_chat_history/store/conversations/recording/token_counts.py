"""What the model's calls used. An agent may write that later than the message itself."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlmodel import col, delete

from cursor_chat_history.store.database.tables.conversations import TokenCount
from cursor_chat_history.store.database.writing import Writing, among
from cursor_chat_history.store.transcript import Tokens

_MOST_TOKENS = 2**32


class _Row(NamedTuple):
    message_id: int
    input: int
    output: int
    cached: int


def save_tokens(writing: Writing, by_message: Mapping[int, Tokens | None]) -> None:
    """Save the counts of these messages. A half-finished call may have been counted at an earlier one."""
    rows = {
        _Row(id_, _sane(tokens.input), _sane(tokens.output), _sane(tokens.cached))
        for id_, tokens in by_message.items()
        if tokens
    }
    if not rows:
        return
    held = writing.rows(
        _Row,
        """SELECT message_id, input, output, cached
        FROM token_counts
        WHERE message_id BETWEEN :first AND :last""",
        first=min(by_message),
        last=max(by_message),
    )
    moved = [
        row.message_id for row in held if row.message_id in by_message and not by_message[row.message_id]
    ]
    if moved:
        writing.run(delete(TokenCount).where(col(TokenCount.message_id).in_(among(moved))))
    writing.add_all(TokenCount, [row._asdict() for row in rows.difference(held)], "REPLACE")


def _sane(count: int) -> int:
    """A damaged count must not overflow a sum."""
    return count if 0 <= count < _MOST_TOKENS else 0
