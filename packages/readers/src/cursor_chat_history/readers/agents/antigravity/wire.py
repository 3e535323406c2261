"""Antigravity's records, as it writes them."""

from collections.abc import Sequence

from msgspec import Struct

from cursor_chat_history.readers.formats.json_records import Time


class ToolCall(Struct, frozen=True):
    name: str = ""
    args: object = None
    """In `transcript.jsonl` each value is JSON in a string."""


class Step(Struct, frozen=True):
    """One line: a prompt, a response of the model, a call's result, or something that the program added.

    The results of a response's calls have the indexes that follow its own. A call that was refused may
    have none.
    """

    step_index: int | None = None
    type: str = ""
    source: str = ""
    status: str = ""
    created_at: Time = None
    content: str = ""
    error: str = ""
    thinking: str = ""
    tool_calls: Sequence[ToolCall] = ()
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
