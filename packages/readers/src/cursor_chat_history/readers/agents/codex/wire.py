"""Codex's records as it writes them.

A line that does not fit `Line` is skipped. Its payload is read with `fit`, by the struct that its type
calls for, so a surprise there costs one field. A field is `object` where versions disagree on its type.
"""

from msgspec import Struct, field


class Line(Struct):
    """One line of a rollout."""

    type: str
    payload: dict[str, object]
    timestamp: object = None
    ordinal: object = None


class Git(Struct):
    branch: str = ""


class Context(Struct):
    """A `turn_context`, and the same fields of a `session_meta`."""

    cwd: str = ""
    model: str = ""
    git: Git = field(default_factory=Git)


class ThreadSpawn(Struct):
    parent_thread_id: str = ""


class Subagent(Struct):
    thread_spawn: ThreadSpawn = field(default_factory=ThreadSpawn)


class Source(Struct):
    """What started a thread. For any but a subagent's, Codex writes only a word such as `cli`."""

    subagent: Subagent = field(default_factory=Subagent)


class HistoryBase(Struct):
    end_ordinal_exclusive: int | None = None


class SessionMeta(Context):
    id: str = ""
    parent_thread_id: str = ""
    forked_from_id: str = ""
    subagent_history_start_ordinal: int = 0
    source: Source = field(default_factory=Source)
    history_base: HistoryBase = field(default_factory=HistoryBase)


class Speech(Struct):
    """An event with a prompt, a reply or a thought. One of these holds it, as a string or in parts."""

    message: object = None
    text: object = None
    content: object = None
    summary_text: object = None
    images: object = None
    local_images: object = None


class FileChange(Struct):
    type: str = ""
    content: str = ""
    unified_diff: str = ""
    move_path: str | None = None


class CallEnd(Struct):
    """An event that ends a call. The older dialect names the call by `call_id`, the newer by `id`."""

    call_id: str = ""
    id: str = ""
    status: str = ""


class PatchEnd(CallEnd):
    success: object = None
    stderr: str = ""
    changes: dict[str, FileChange] = {}


class CommandEnd(CallEnd):
    exit_code: object = None
    aggregated_output: str = ""


class McpInvocation(Struct):
    server: str = ""
    tool: str = ""
    arguments: object = None


class McpCallEnd(CallEnd):
    result: dict[str, object] = {}
    """The server's reply. The older dialect puts it under `Ok`, or gives the cause of a failure as `Err`."""


class Usage(Struct):
    input_tokens: int = 0
    """All input tokens, the cached ones included."""
    cached_input_tokens: int = 0
    output_tokens: int = 0


class TokenInfo(Struct):
    total_token_usage: Usage = field(default_factory=Usage)
    last_token_usage: Usage = field(default_factory=Usage)


class TokenCount(Struct):
    info: TokenInfo = field(default_factory=TokenInfo)


class Question(Struct, rename="camel"):
    id: str = ""
    is_secret: bool = False


class Questions(Struct):
    """The arguments of `request_user_input`."""

    questions: list[Question] = []


class Answer(Struct):
    answers: list[str] = []


class Answers(Struct):
    """The output of `request_user_input`, by the questions' ids."""

    answers: dict[str, Answer] = {}


class ThreadRenamed(Struct):
    thread_name: str = ""


class RolledBack(Struct):
    num_turns: int = 0


class ModelMessage(Struct):
    """A `message` among the items that were sent to the model or came from it."""

    role: str = ""
    content: object = None


class ToolCall(Struct):
    call_id: str = ""
    name: str = ""
    namespace: str = ""
    arguments: object = None
    action: object = None


class ToolResult(Struct):
    call_id: str = ""
    output: object = None
    """Text, a list of parts, or a `WrappedOutput`, which may be JSON inside a string."""


class OutputMetadata(Struct):
    exit_code: object = None


class WrappedOutput(Struct):
    output: str = ""
    metadata: OutputMetadata = field(default_factory=OutputMetadata)


class CommandResult(Struct):
    """What a command gives the script that called it, which the script may print as JSON."""

    output: str = ""
    exit_code: int | None = None


class IndexEntry(Struct):
    """A line of `session_index.jsonl`."""

    id: str = ""
    thread_name: str = ""
