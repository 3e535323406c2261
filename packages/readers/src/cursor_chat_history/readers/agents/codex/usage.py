"""Tokens. Codex reports running totals after each call of the model, and often repeats them."""

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.store import Message, Tokens


class RunningTotal:
    def __init__(self) -> None:
        self._total = wire.Usage()

    def advance(self, count: wire.TokenCount) -> Tokens | None:
        """Give what the latest call used, or None if the count tells of no new call."""
        total = count.info.total_token_usage
        if total in (self._total, wire.Usage()):
            return None
        self._total = total
        # Not the totals' difference: a fork's start from its parent's, and some versions reset them.
        usage = count.info.last_token_usage
        if usage == wire.Usage():
            return None
        return Tokens(
            input=max(usage.input_tokens - usage.cached_input_tokens, 0),
            output=usage.output_tokens,
            cached=usage.cached_input_tokens,
        )


def add_tokens(message: Message, tokens: Tokens) -> None:
    """Put a call's tokens on a message. It has some already if this call only waited, and showed nothing."""
    held = message.tokens or Tokens()
    message.tokens = Tokens(
        held.input + tokens.input, held.output + tokens.output, held.cached + tokens.cached
    )
