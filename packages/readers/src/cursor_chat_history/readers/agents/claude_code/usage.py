"""Tokens. One call of the model is spread over several records, each with its usage so far."""

from collections.abc import Sequence

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.formats.fitting import fit_json
from cursor_chat_history.store import Message, Tokens


class ModelCalls:
    def __init__(self) -> None:
        self._first_messages: dict[str, Message] = {}

    def add(self, body: wire.Body, messages: Sequence[Message]) -> None:
        """Put the usage in a record, which gave these messages, on the first message of its call."""
        first = self._first_messages.get(body.id or "")
        if first is None:
            if not messages:
                return
            first = messages[0]
            if body.id:
                self._first_messages[body.id] = first
        usage = fit_json(body.usage, wire.Usage)
        uncached = usage.input_tokens + usage.cache_creation_input_tokens
        if uncached or usage.output_tokens or usage.cache_read_input_tokens:
            first.tokens = Tokens(uncached, usage.output_tokens, usage.cache_read_input_tokens)
