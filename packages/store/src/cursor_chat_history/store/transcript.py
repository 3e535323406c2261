"""A conversation as it is handed to the store, whichever agent it came from, and likewise a commit.

A conversation's paths are absolute with forward slashes (`c:/dev/app` on Windows). Times carry their zone.
Text is given as it was written: the store redacts it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.hunks import Hunk

Role: TypeAlias = Literal["user", "assistant", "thinking", "tool", "notice"]
"""`user` is only what the person said. A `notice` is what a program or another agent said for them."""
ToolKind: TypeAlias = Literal["edit", "read", "shell", "delegate", "plan", "other"]
EditAction: TypeAlias = Literal["create", "update", "delete"]
TouchKind: TypeAlias = Literal["read", "open", "attached", "shell", "reported", "tracked"]


@dataclass(slots=True)
class Edit:
    """A change to one file that succeeded. With no lines at all, its text is unknown."""

    path: str
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    action: EditAction = "update"
    _: KW_ONLY
    hunks: Sequence[Hunk] = field(default=(), compare=False, repr=False)
    """The places that it changed, with a little context. Empty if the record does not tell them apart."""
    before: Sequence[str] = field(default=(), compare=False, repr=False)
    after: Sequence[str] = field(default=(), compare=False, repr=False)
    """The text that the lines were picked from. It is not stored, but may show that they are secret."""
    has_whole_file: bool = field(default=False, compare=False, repr=False)
    """The agent's record had all of the file, so no private passage lies around the lines unseen."""


@dataclass(slots=True)
class Touch:
    """A file that was read, open in the editor, attached to a prompt, changed by a command, named in a
    subagent's report, or tracked by the agent as one that it changed though no edit shows it."""

    path: str
    kind: TouchKind


@dataclass(slots=True)
class CommitClaim:
    """What a command shows of a commit that it made: a hash (often short), a subject, both or neither."""

    hash: str | None = None
    subject: str | None = None


@dataclass(frozen=True, slots=True)
class Tokens:
    """What one call of the model used. The three counts do not overlap."""

    input: int = 0
    output: int = 0
    cached: int = 0
    """Input that was read from the provider's cache."""


@dataclass(slots=True)
class Message:
    """A prompt, a reply, a thought, or one tool call together with its result."""

    role: Role
    text: str
    """For a tool call, what it acted on: the command, the path, the pattern, the task or the plan."""
    time: datetime | None = None
    """When it was said. If the source gives no time, the store infers one and labels it so."""
    _: KW_ONLY
    tool: str | None = None
    """The agent's own name for the tool. A question to the user, and the user's answer, name theirs too."""
    tool_kind: ToolKind | None = None
    arguments: str = field(default="", compare=False)
    """What a tool was given besides `text`, as lines of `name: value`."""
    output: str = ""
    """What a command printed, what a subagent reported, or why a call failed."""
    failed: bool = False
    """The call did not do its work, whatever the cause."""
    refused: bool = False
    """The cause was that the user did not allow it."""
    undone: bool = False
    """The user took it back by rewinding."""
    ended_at: datetime | None = None
    """When the call's result came back."""
    cwd: str | None = None
    """Where a command ran, a tool looked or a prompt was given, if that may differ from the workspace."""
    subagent: str | None = None
    """The subagent that this message belongs to, if any."""
    edits: Sequence[Edit] = ()
    attempted_edits: Sequence[Edit] = field(default=(), compare=False, repr=False)
    """What a call that failed would have changed."""
    touches: Sequence[Touch] = ()
    commits: Sequence[CommitClaim] = ()
    tokens: Tokens | None = None
    """What a call of the model used. It is given once, with one of the messages that the call produced."""
    saw_private: bool = False
    """The agent was shown a private passage in a file or a result that `output` does not have."""
    named_paths: Sequence[str] = field(default=(), compare=False, repr=False)
    """The paths that a command or a tool named. Most of a command's are mere words."""
    unkept_output: str = field(default="", compare=False, repr=False)
    """What a search found. It is not stored, but shows which files the agent saw lines of."""
    other_folders: Sequence[str] = ()
    """The folders outside the workspace's own checkout that it ran in, named or used a file of."""
    former_text: str = field(default="", compare=False, repr=False)
    """The text that an older reader gave it, under which it may be stored."""


@dataclass(slots=True)
class Transcript:
    """One conversation, as a reader found it in an agent's history."""

    conversation_id: str
    agent: str
    messages: list[Message]
    _: KW_ONLY
    former_id: str | None = None
    """The id that an older reader gave it, and perhaps other conversations too."""
    workspace: str | None = None
    project_root: str | None = None
    """The project's main folder, where the workspace is a part or a second checkout of it."""
    other_projects: Sequence[str] = ()
    """Any other paths that it went to or named, so that an exclusion of those holds too."""
    moved_folders: Mapping[str, str] = field(default_factory=dict)
    """Folders that its paths name and that have since moved, each with where it is now."""
    title: str | None = None
    """The title that the agent or the user gave. Never the first prompt: the store falls back on that."""
    ai_summary: str | None = None
    branch: str | None = None
    model: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    finished: bool = False
    """The source says that the last turn has ended."""
    drops_undone: bool = False
    """A rewind deletes messages from the source, so those that others have replaced were taken back."""
    has_gaps: bool = False
    """Some of its records could not be read, so a message that is absent was not taken back."""
    continues: bool = False
    """It is only the end of the conversation, from a prompt that was recorded before."""
    format: str = "jsonl"
    """The kind of record that it was read from, as lists show it."""
    relevant_files: Sequence[str] = ()
    """Files attached to the conversation as a whole rather than to one prompt."""
    attached_folders: Sequence[str] = ()
    inherited: Sequence[Message] = field(default=(), compare=False, repr=False)
    """What a fork knows from its original, where `messages` has no copy of that. It is not stored."""


class ChangedFile(NamedTuple):
    """A file that a commit changed."""

    path: str
    """Its path from the top of the repository."""
    status: str = "M"
    """`A` for added, `M` for modified, `D` for deleted or `R` for renamed."""
    old_path: str | None = None


@dataclass(slots=True, kw_only=True)
class Commit:
    """A commit, as git describes it."""

    hash: str
    author: str
    message: str
    authored_at: datetime
    committed_at: datetime
    files: Sequence[ChangedFile]
    parents: Sequence[str] = ()
    branch: str | None = None
