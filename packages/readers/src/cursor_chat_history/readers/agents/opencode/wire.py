"""OpenCode's records, as it writes them. Where 2.x renamed a field, both names are here."""

from collections.abc import Sequence

from msgspec import Struct, field

from cursor_chat_history.readers.formats.json_records import Content, Flag, Time


class Times(Struct, frozen=True):
    created: Time = None
    completed: Time = None
    start: Time = None
    end: Time = None


class Session(Struct, frozen=True):
    parent_id: str = field(name="parentID", default="")
    directory: str = ""
    title: str = ""
    time: Times = Times()


class ToolMetadata(Struct, frozen=True):
    exit: Flag = 0
    diff: str = ""
    answers: Sequence[Sequence[str]] = ()
    """For each question, what the user chose or typed."""


class ToolState(Struct, frozen=True):
    status: str = ""
    input: object = None
    output: Content = None
    content: Content = None
    error: object = None
    """A string, or in 2.x an object with `message`."""
    metadata: ToolMetadata = ToolMetadata()
    time: Times = Times()


class Part(Struct, frozen=True):
    """A piece of a message: words, a thought, an attached file or a tool call."""

    type: str = ""
    text: str = ""
    synthetic: Flag = False
    """Whether OpenCode added it, so that nobody said it."""
    ignored: Flag = False
    """Whether a plugin showed it to the user, and the model never saw it."""
    time: Times = Times()
    url: str = ""
    mime: str = ""
    tool: str = ""
    name: str = ""
    state: ToolState = ToolState()


class Folders(Struct, frozen=True):
    cwd: str = ""


class Model(Struct, frozen=True):
    id: str = ""


class Cache(Struct, frozen=True):
    read: int = 0
    write: int = 0


class Usage(Struct, frozen=True):
    input: int = 0
    """The input tokens, without those that were read from the cache or written to it."""
    output: int = 0
    reasoning: int = 0
    cache: Cache = Cache()
    total: int = 0


class Record(Struct, frozen=True):
    """A message."""

    role: str = ""
    text: str = ""
    content: Sequence[Part] = ()
    """The message's parts. Before 2.x each was a record of its own."""
    time: Times = Times()
    path: Folders = Folders()
    model_id: str = field(name="modelID", default="")
    model: Model = Model()
    finish: str = ""
    tokens: Usage = Usage()
    files: Sequence[Part] = ()
    """What was attached to a prompt, in 2.x."""
    summary: object = None
    """True for the reply that sums up a compacted session. In 2.x, the text of a `compaction` record."""
