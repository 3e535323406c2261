"""Giving the tokens of a model's call to one of the messages that it produced."""

from collections.abc import Iterable

from cursor_chat_history.store import Message, Tokens

_MOST_TOKENS = 10**10  # a larger count is damage, and its sums would not fit in SQLite


def note_tokens(messages: Iterable[Message], tokens: Tokens) -> None:
    """Add the tokens to the first message. The last would change while the call is still being written."""
    counts = (tokens.input, tokens.output, tokens.cached)
    first = next((message for message in messages if message.role != "user"), None)
    if first is None or not 0 < max(counts) < _MOST_TOKENS:
        return
    earlier = first.tokens or Tokens()
    first.tokens = Tokens(
        earlier.input + max(tokens.input, 0),
        earlier.output + max(tokens.output, 0),
        earlier.cached + max(tokens.cached, 0),
    )
