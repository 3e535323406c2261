"""Gemini CLI's records, as it writes them."""

from collections.abc import Sequence

from msgspec import Struct

from cursor_chat_history.readers.formats.json_records import Content, Time


class Identity(Struct, frozen=True, rename="camel"):
    """The record that names a session. It is decoded strictly, so that no other record passes for it."""

    session_id: str


class Header(Struct, frozen=True, rename="camel"):
    project_hash: str = ""
    start_time: Time = None
    summary: str = ""


class Patch(Struct, frozen=True, rename="camel"):
    remove_ids: Sequence[str] = ()


class Response(Struct, frozen=True):
    output: str = ""
    error: str = ""


class FunctionResponse(Struct, frozen=True):
    response: Response = Response()


class Result(Struct, frozen=True, rename="camel"):
    function_response: FunctionResponse = FunctionResponse()


class ChangedFile(Struct, frozen=True, rename="camel"):
    file_path: str = ""
    file_diff: str = ""


class ToolCall(Struct, frozen=True, rename="camel"):
    name: str = ""
    args: object = None
    status: str = ""
    timestamp: Time = None
    result: Sequence[Result] = ()
    result_display: object = None
    """A `ChangedFile` for an edit, and text for most other tools."""


class Thought(Struct, frozen=True):
    subject: str = ""
    description: str = ""


class Usage(Struct, frozen=True):
    input: int = 0
    """All input tokens, including `cached`."""
    cached: int = 0
    tool: int = 0
    output: int = 0
    thoughts: int = 0


class Record(Struct, frozen=True, rename="camel"):
    """A prompt, a notice, or a reply with its thoughts and tool calls."""

    id: str = ""
    type: str = ""
    timestamp: Time = None
    model: str = ""
    content: Content = None
    """What the model was sent, with attached files and the context of hooks."""
    display_content: Content = None
    """What the user typed, where that differs."""
    thoughts: Sequence[Thought] = ()
    tool_calls: Sequence[ToolCall] = ()
    tokens: Usage | None = None
