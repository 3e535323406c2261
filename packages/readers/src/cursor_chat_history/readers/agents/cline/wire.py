"""The records of Cline and its forks, as they write them."""

from msgspec import Struct

from cursor_chat_history.readers.formats.json_records import Content, Flag, Time

# What the model was sent and what it answered, in sessions and in tasks alike.


class Metrics(Struct, frozen=True, rename="camel"):
    input_tokens: int = 0
    """All input tokens, including those that were read from the cache."""
    output_tokens: int = 0
    cache_read_tokens: int = 0


class RecordMetadata(Struct, frozen=True, rename="camel"):
    display_role: str = ""
    """Whose message it is shown as: `system` or `status` for what Cline itself wrote."""


class Record(Struct, frozen=True):
    role: str = ""
    ts: Time = None
    content: Content = None
    """Text, or a list of `Block`."""
    metrics: Metrics = Metrics()
    metadata: RecordMetadata = RecordMetadata()


class Block(Struct, frozen=True):
    type: str = ""
    thinking: str = ""
    path: str = ""
    # A tool call:
    id: str = ""
    name: str = ""
    input: object = None
    # Its result:
    tool_use_id: str = ""
    content: Content = None
    is_error: Flag = False


# Sessions.


class Metadata(Struct, frozen=True):
    title: str = ""


class Session(Struct, frozen=True):
    """A session's description, in `<id>.json`."""

    cwd: str = ""
    workspace_root: str = ""
    model: str = ""
    status: str = ""
    started_at: Time = None
    metadata: Metadata = Metadata()


class Thread(Struct, frozen=True):
    """The messages of a session or of a subagent, in `<id>.messages.json`."""

    messages: object = None
    """A list of `Record`. None tells a file of another layout from an empty chat."""


class ToolResult(Struct, frozen=True):
    result: str = ""
    error: str = ""
    success: object = None
    """Whether the call worked. Only `False` means a failure."""


# Tasks.


class Condensed(Struct, frozen=True):
    summary: str = ""


class Row(Struct, frozen=True, rename="camel"):
    """One item of `ui_messages.json`: something that the panel said, or that it asked the user."""

    type: str = ""
    say: str = ""
    ask: str = ""
    text: str = ""
    ts: Time = None
    partial: Flag = False
    images: Flag = None
    is_answered: Flag = False
    """Whether the user allowed the tool. Only Roo sets it."""
    context_condense: Condensed = Condensed()

    @property
    def kind(self) -> str:
        if self.type == "say":
            return self.say
        if self.type == "ask":
            return self.ask
        return ""


class Question(Struct, frozen=True):
    """The text of a row that offers the user some answers."""

    question: str = ""
    response: str = ""
    selected: str = ""
    """The answer that was picked, in Cline. One that was typed has a row of its own."""


class ApiRequest(Struct, frozen=True, rename="camel"):
    """The text of an `api_req_started` row, which gets its counts when the call of the model has ended."""

    tokens_in: int = 0
    tokens_out: int = 0
    cache_reads: int = 0
    cache_writes: int = 0
    api_protocol: str = ""
    """The kind of API that was called. Only the forks write it."""


class ShownTool(Struct, frozen=True):
    """The text of a `tool` row."""

    tool: str = ""
    path: str = ""
    diff: str = ""
    content: str = ""


class HistoryItem(Struct, frozen=True, rename="camel"):
    """Roo's `history_item.json`, or one task in Cline's `taskHistory.json`."""

    id: str = ""
    workspace: str = ""
    cwd_on_task_initialization: str = ""
    parent_task_id: str = ""
