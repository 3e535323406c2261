"""Copilot's records, as it writes them."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from cursor_chat_history.readers.formats.json_records import Flag, Time, Uri

# Event logs.


class Event(Struct, frozen=True, rename="camel"):
    """One line of an event log, decoded strictly. Its `type` tells which struct `data` fits."""

    type: str
    data: Mapping[str, object] = {}
    timestamp: Time = None
    agent_id: str | None = None
    """The subagent that it belongs to, if any."""


class SessionContext(Struct, frozen=True):
    cwd: str = ""
    branch: str = ""


class SessionStart(Struct, frozen=True):
    context: SessionContext = SessionContext()


class Attachment(Struct, frozen=True, rename="camel"):
    mime_type: str = ""
    path: str = ""


class Prompt(Struct, frozen=True, rename="camel"):
    content: str = ""
    attachments: Sequence[Attachment] = ()
    source: str = ""
    """What sent it, such as a skill or another agent. It is empty or `user` for the person."""
    is_autopilot_continuation: Flag = False


class Reply(Struct, frozen=True, rename="camel"):
    content: str = ""
    model: str = ""
    tool_requests: Flag = False
    output_tokens: int = 0


class Usage(Struct, frozen=True, rename="camel"):
    input_tokens: int = 0
    """All input tokens, including those that were read from the cache."""
    output_tokens: int = 0
    cache_read_tokens: int = 0


class UsageRecord(Struct, frozen=True):
    usage: Usage = Usage()


class Compaction(Struct, frozen=True, rename="camel"):
    summary_content: str = ""
    compaction_tokens_used: Usage = Usage()


class Verdict(Struct, frozen=True):
    kind: str = ""
    feedback: str = ""


class Permission(Struct, frozen=True, rename="camel"):
    tool_call_id: str = ""
    result: Verdict = Verdict()


class ToolStart(Struct, frozen=True, rename="camel"):
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: object = None


class ToolResult(Struct, frozen=True):
    content: str = ""


class ToolError(Struct, frozen=True):
    message: str = ""


class ToolEnd(Struct, frozen=True, rename="camel"):
    tool_call_id: str = ""
    success: Flag = False
    result: ToolResult = ToolResult()
    error: ToolError = ToolError()


# Chats in VS Code.


class Change(Struct, frozen=True):
    """One line of a patch log, decoded strictly."""

    kind: int
    keys: Sequence[str | int] = field(name="k", default=())
    """The way from the top of the state to what is changed."""
    value: object = field(name="v", default=None)
    kept_count: int | None = field(name="i", default=None)
    """How many of a list's items stay when more are appended. None for all."""


class Session(Struct, frozen=True, rename="camel"):
    requests: object = None
    """A list of `Request`. None tells a file of another layout from an empty chat."""
    custom_title: str = ""
    creation_date: Time = None
    last_message_date: Time = None


class Text(Struct, frozen=True):
    text: str = ""


class Variable(Struct, frozen=True):
    id: str = ""
    kind: str = ""
    value: object = None
    """For a file: its URI, or an object with `uri` and a range."""


class Variables(Struct, frozen=True):
    variables: Sequence[Variable] = ()


class ModelState(Struct, frozen=True, rename="camel"):
    completed_at: Time = None


class FileEvent(Struct, frozen=True, rename="camel"):
    uri: Uri = None
    event_kind: object = None


class Request(Struct, frozen=True, rename="camel"):
    """One turn."""

    message: Text = Text()
    timestamp: Time = None
    variable_data: Variables = Variables()
    edited_file_events: Sequence[FileEvent] = ()
    response: Sequence[object] = ()
    """Parts, each with a `kind` that tells which of the structs below it fits."""
    model_id: str = ""
    model_state: ModelState = ModelState()
    result: object = None
    """The turn's result, once it has ended. It may have `TurnUsage` under `usage` or `metadata`."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    is_system_initiated: Flag = False
    confirmation: Flag = None
    """The label of the button that sent it, if one did."""


class TurnUsage(Struct, frozen=True, rename="camel"):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    output_tokens: int = 0


class MarkdownString(Struct, frozen=True):
    value: str = ""


class Prose(Struct, frozen=True):
    """A piece of the reply, or a thought."""

    value: str = ""
    content: MarkdownString = MarkdownString()


class InlineReference(Struct, frozen=True, rename="camel"):
    name: str = ""
    inline_reference: object = None
    """A URI, a location with `uri`, or a symbol with `name`."""


class Option(Struct, frozen=True):
    label: str = ""
    value: object = None


class Question(Struct, frozen=True):
    id: str = ""
    title: str = ""
    message: object = None
    """A string, or a `MarkdownString`."""
    options: Sequence[Option] = ()


class Carousel(Struct, frozen=True, rename="camel"):
    """Questions to the user."""

    questions: Sequence[Question] = ()
    data: object = None
    """By the id of the question: what was typed, or an `Answer`."""
    auto_reply: Flag = False


class Answer(Struct, frozen=True, rename="camel"):
    selected_value: object = None
    selected_values: Sequence[object] = ()
    freeform_value: str = ""


class EditGroup(Struct, frozen=True):
    uri: Uri = None
    edits: Sequence[Sequence[Text]] = ()


class FileOperation(Struct, frozen=True, rename="camel"):
    old_resource: Uri = None


class WorkspaceEdit(Struct, frozen=True):
    edits: Sequence[FileOperation] = ()


class CommandLine(Struct, frozen=True, rename="camel"):
    original: str = ""
    tool_edited: str = ""
    user_edited: str = ""


class CommandState(Struct, frozen=True, rename="camel"):
    exit_code: Flag = 0


class Terminal(Struct, frozen=True, rename="camel"):
    command: str = ""
    command_line: CommandLine = CommandLine()
    cwd: Uri = None
    terminal_command_state: CommandState = CommandState()
    terminal_command_output: Text = Text()


class ToolInvocation(Struct, frozen=True, rename="camel"):
    tool_id: str = ""
    tool_specific_data: Terminal = Terminal()
    is_confirmed: object = None
    """A boolean, or in later versions an object with `type`."""
    invocation_message: object = None
    past_tense_message: object = None
    """Each is a string, or an object with `value` and `uris`."""
