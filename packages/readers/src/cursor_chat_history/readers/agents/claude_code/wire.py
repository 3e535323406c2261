"""Claude Code's records as it writes them.

A line that does not fit `Record` is skipped. Its fields of type `Raw` or `object` vary between versions, so
they are read apart with `fit`, and a surprise in one of them costs only that field.
"""

import msgspec
from msgspec import Raw, Struct, field

from cursor_chat_history.readers.formats.json_records import NO_JSON, Content, Flag, list_at, text_at


class Block(Struct):
    """A part of a message: text, a thought, a tool call or a tool's result."""

    type: str
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NO_JSON
    tool_use_id: str = ""
    content: Raw = NO_JSON
    is_error: bool | None = None


def blocks_of(content: Content) -> list[Block]:
    """Read a queued prompt, which is a string or a list of text and images."""
    if isinstance(content, str):
        return [Block("text", content)]
    return [Block(text_at(part, "type"), text_at(part, "text")) for part in list_at(content)]


class Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0


class Body(Struct):
    """The message in a `user` or `assistant` record."""

    content: str | list[Block] = ""
    id: str | None = None
    usage: Raw = NO_JSON
    model: str | None = None
    stop_reason: str | None = None

    @property
    def blocks(self) -> list[Block]:
        if isinstance(self.content, str):
            return [Block("text", self.content)]
        return self.content


class Record(Struct, rename="camel"):
    """One line. Which fields it has depends on its type."""

    type: str
    subtype: object = None
    uuid: str | None = None
    parent_uuid: object = msgspec.UNSET
    logical_parent_uuid: object = None
    session_id: str | None = None
    timestamp: object = None
    given_cwd: object = field(default=None, name="cwd")
    git_branch: object = None
    is_sidechain: Flag = None
    is_meta: Flag = None
    is_compact_summary: Flag = None
    plan_content: Flag = None
    agent_id: str | None = None
    origin: object = None
    message: Body | None = None
    tool_use_result: Raw = NO_JSON
    data: Raw = NO_JSON
    attachment: Raw = NO_JSON
    snapshot: Raw = NO_JSON
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None
    leaf_uuid: str | None = None
    operation: object = None
    content: Content = None

    @property
    def cwd(self) -> str:
        return text_at(self.given_cwd)


class Origin(Struct):
    """A record's `origin`: who or what wrote a user's message."""

    kind: str = ""


class Progress(Struct, rename="camel"):
    """A `progress` record's `data`."""

    type: str = ""
    agent_id: str = ""
    message: Record | str | None = None


class Attachment(Struct, rename="camel"):
    type: str = ""
    command_mode: str = "prompt"
    prompt: Content = None
    origin: object = None
    is_meta: Flag = None
    filename: str = ""


class FileBackup(Struct, rename="camel"):
    backup_time: str = ""
    version: int = 0


class Snapshot(Struct, rename="camel"):
    """The latest backup of each file that the session has changed so far."""

    tracked_file_backups: dict[str, FileBackup] = {}


class Hunk(Struct, rename="camel"):
    old_start: int = 0
    new_start: int = 0
    lines: list[str] = []


class EditResult(Struct, rename="camel"):
    """An editing tool's `toolUseResult`, or its `tool_response` in a hook."""

    structured_patch: list[Hunk] = []
    original_file: str | None = None
    old_string: str = ""
    new_string: str = ""
    replace_all: Flag = False
    content: str | None = None
    """All of the new file, if it was written anew."""


class Annotation(Struct):
    notes: str = ""


class QuestionResult(Struct):
    """The `toolUseResult` of a question. Both are keyed by the question's text."""

    answers: dict[str, Content] = {}
    annotations: dict[str, Annotation] = {}


class Commit(Struct):
    sha: str = ""
    kind: str = ""


class GitOperation(Struct):
    commit: Commit = field(default_factory=Commit)


class ChangedFile(Struct, rename="camel"):
    file_path: str = ""


class ShellDiff(Struct, rename="camel"):
    files: list[str | ChangedFile] = []
    changed_files: list[str | ChangedFile] = []


class ShellResult(Struct, rename="camel"):
    """A shell tool's `toolUseResult`."""

    git_operation: GitOperation = field(default_factory=GitOperation)
    bash_edit_diff: ShellDiff = field(default_factory=ShellDiff)


RECORD = msgspec.json.Decoder(Record)
PROGRESS = msgspec.json.Decoder(Progress)
