"""Cursor's records, as it writes them.

In the editor a chat is a composer, and each prompt, reply, thought or tool call in it is a bubble.
"""

from collections.abc import Sequence

from msgspec import Raw, Struct, field

from cursor_chat_history.readers.formats.json_records import NO_JSON, Content, Flag, Time, Uri

# What was attached to a prompt or to a chat.


class Selection(Struct, frozen=True, rename="camel"):
    uri: Uri = None
    relative_path: Uri = None
    added_without_mention: Flag = False


class Context(Struct, frozen=True, rename="camel"):
    file_selections: Sequence[Selection] = ()
    selections: Sequence[Selection] = ()
    folder_selections: Sequence[Selection] = ()
    selected_images: Flag = None


class CodeChunk(Struct, frozen=True, rename="camel"):
    relative_workspace_path: Uri = None


# Bubbles. There are very many, so `Bubble` and `ToolData` are decoded strictly and in one pass. Their minor
# fields take anything, and are fitted to the struct named beside them when they are needed.


class ToolData(Struct, frozen=True, rename="camel"):
    name: str | None = None
    status: str | None = None
    params: object = None
    raw_args: object = None
    result: Raw = NO_JSON  # ToolResult, as JSON in a string
    additional_data: object = None  # ToolDetails
    user_decision: object = None


class Bubble(Struct, rename="camel"):
    """One prompt, reply, thought or tool call."""

    type: int
    bubble_id: str = ""
    text: str | None = None
    rich_text: Raw = NO_JSON
    created_at: Time = None
    timing_info: object = None  # Timing
    thinking: object = None  # a string, or an object with `text`
    is_thought: Flag = False  # in older versions, whose thought is then the bubble's `text`
    tool_former_data: ToolData | None = None
    is_simulated_msg: Flag = False
    images: Flag = None
    token_count: object = None  # TokenCount
    context: object = None  # Context
    code_chunks: object = field(name="attachedFileCodeChunksMetadataOnly", default=None)  # list of CodeChunk
    relevant_files: object = None  # list of Uri
    attached_folders: object = None  # list of Uri
    workspace_uris: object = None  # list of Uri
    code_blocks: object = None  # list of CodeBlock
    conversation_summary: object = None  # Summary, perhaps as JSON in a string


class Timing(Struct, frozen=True, rename="camel"):
    client_rpc_send_time: Time = None
    client_end_time: Time = None


class TokenCount(Struct, frozen=True, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0


class CodeBlock(Struct, frozen=True, rename="camel"):
    codeblock_id: str = ""
    uri: Uri = None
    content: str = ""
    language_id: str = ""


class Summary(Struct, frozen=True):
    summary: str = ""


class DiffChunk(Struct, frozen=True, rename="camel"):
    diff_string: str = ""


class Diff(Struct, frozen=True):
    chunks: Sequence[DiffChunk] = ()


class ToolResult(Struct, frozen=True, rename="camel"):
    output: str = ""
    exit_code: Flag = 0
    rejected: Flag = False
    before_content_id: str = ""
    after_content_id: str = ""
    diff: Diff = Diff()


class DiffLine(Struct, frozen=True, rename="camel"):
    type: str = ""
    content: str = ""
    original_line_number: int | None = None


class PrecomputedDiff(Struct, frozen=True):
    lines: Sequence[DiffLine] = ()


class ToolDetails(Struct, frozen=True, rename="camel"):
    codeblock_id: str = ""
    precomputed_diff: PrecomputedDiff = PrecomputedDiff()
    freeform_texts: object = None
    """What the user typed in answer, by the id of the question."""


class Option(Struct, frozen=True):
    id: str = ""
    label: str = ""


class Question(Struct, frozen=True):
    id: str = ""
    options: Sequence[Option] = ()


class Answer(Struct, frozen=True, rename="camel"):
    question_id: str = ""
    selected_option_ids: Sequence[str] = ()
    freeform_text: str = ""


class Hunk(Struct, frozen=True, rename="camel"):
    fate: str = ""
    added_lines: Sequence[str] = ()
    removed_lines: Sequence[str] = ()


class Review(Struct, frozen=True):
    """What the user made of each hunk of one file's changes. It does not name the file."""

    fates: Sequence[Hunk] = ()


# Composers.


class Worktree(Struct, frozen=True, rename="camel"):
    worktree_path: Uri = None
    source_repo_root_path: Uri = None


class WorkspaceIdentifier(Struct, frozen=True, rename="camel"):
    id: str = ""
    uri: Uri = None
    config_path: Uri = None


class Repository(Struct, frozen=True, rename="camel"):
    repo_path: Uri = None


class Header(Struct, frozen=True, rename="camel"):
    """A chat as lists show it. The composer has the same fields, but either may leave any of them out."""

    composer_id: str = ""
    name: str = ""
    workspace_id: str = ""
    workspace_identifier: WorkspaceIdentifier = WorkspaceIdentifier()
    git_worktree: Worktree = Worktree()
    agent_location: Worktree = Worktree()
    tracked_git_repos: Sequence[Repository] = ()


class ListedBubble(Struct, frozen=True, gc=False, rename="camel"):
    bubble_id: str = ""
    type: object = None
    created_at: Time = None


class HeaderLog(Struct, frozen=True, rename="camel"):
    """The mark of a chat whose list of bubbles is kept in pages, in rows of their own."""

    chunk_count: object = None


class SubagentInfo(Struct, frozen=True, rename="camel"):
    parent_composer_id: str = ""
    forked_from_composer_id: Flag = None
    conversation_length_at_spawn: object = None


class CapabilityData(Struct, frozen=True, rename="camel"):
    bubble_data_map: object = None
    """Each bubble's `ToolData` by its id, as JSON in a string."""


class Capability(Struct, frozen=True):
    data: CapabilityData = CapabilityData()


class BlockStatus(Struct, frozen=True, rename="camel"):
    codeblock_id: str = ""
    bubble_id: object = None
    status: str = ""


class LatestSummary(Struct, frozen=True):
    summary: Summary = Summary()


class Branch(Struct, frozen=True, rename="camel"):
    branch_name: str = ""


class ModelConfig(Struct, frozen=True, rename="camel"):
    model_name: str = ""


class Composer(Header, frozen=True, rename="camel"):
    """Cursor's record of one chat."""

    status: str = ""
    created_at: Time = None
    last_updated_at: Time = None
    conversation_checkpoint_last_updated_at: Time = None
    listed_bubbles: Sequence[ListedBubble] = field(name="fullConversationHeadersOnly", default=())
    header_log: HeaderLog = HeaderLog()
    conversation: Sequence[object] = ()
    """The bubbles themselves, until spring 2025."""
    capabilities: Sequence[Capability] = ()
    subagent_info: SubagentInfo = SubagentInfo()
    context: Context = Context()
    all_attached_file_code_chunks_uris: Sequence[Uri] = ()
    code_block_data: object = None
    """For each file's URI, its `BlockStatus` records: by id, or in older versions as a list."""
    latest_conversation_summary: LatestSummary = LatestSummary()
    active_branch: Branch = Branch()
    created_on_branch: str = ""
    model_config: ModelConfig = ModelConfig()
    conversation_state: str = ""
    """Protobuf, in hexadecimal or, after a `~`, in base64."""


class Outline(Struct, frozen=True, rename="camel"):
    """As much of a composer as it takes to list it."""

    last_updated_at: Time = None
    workspace_identifier: WorkspaceIdentifier = WorkspaceIdentifier()
    header_log: Flag = None
    subagent_info: SubagentInfo = SubagentInfo()
    subagent_composer_ids: Sequence[str] = ()
    sub_composer_ids: Sequence[str] = ()


class ComposerList(Struct, frozen=True, rename="camel"):
    all_composers: Sequence[object] = ()
    """Each is a `Header`, or in 2024 a whole `Composer`."""
    selected_composer_ids: Sequence[str] = ()


class ComposerId(Struct, frozen=True, rename="camel"):
    composer_id: str = ""


class ComposerIds(Struct, frozen=True, rename="camel"):
    """As much of a `ComposerList` as tells which chats it has."""

    all_composers: Sequence[ComposerId] = ()
    selected_composer_ids: Sequence[str] = ()


class RequestContext(Struct, frozen=True, rename="camel"):
    """What the model was told of the project along with one prompt."""

    git_status_raw: str = ""
    project_layouts: Sequence[object] = ()


# The chat tabs of 2024.


class TabBubble(Context, frozen=True, rename="camel"):
    type: str = ""
    text: str = ""
    raw_text: str = ""
    delegate: object = None
    init_text: object = None


class Tab(Struct, frozen=True, rename="camel"):
    tab_id: str = ""
    chat_title: str = ""
    last_send_time: Time = None
    bubbles: Sequence[TabBubble] = ()


class TabList(Struct, frozen=True):
    tabs: Sequence[object] = ()
    """Each is a `Tab`. They are kept whole, since their fingerprint covers every field."""


# The command-line agent, and the transcripts.


class CliParent(Struct, frozen=True, rename="camel"):
    parent_agent_id: str = ""


class CliMeta(Struct, frozen=True, rename="camel"):
    """The `meta` row of `store.db`."""

    latest_root_blob_id: str = ""
    name: str = ""
    last_used_model: str = ""
    created_at: Time = None
    subagent_info: CliParent = CliParent()


class CliMetaFile(Struct, frozen=True, rename="camel"):
    """`meta.json`, beside `store.db`."""

    cwd: str = ""
    title: str = ""
    created_at_ms: Time = None
    updated_at_ms: Time = None


class AgentMessage(Struct, frozen=True):
    role: str = ""
    content: Content = None
    """Text, or a list of `CliPart` in `store.db` and of `TranscriptBlock` in a transcript."""


class CliPart(Struct, frozen=True, rename="camel"):
    type: str = ""
    text: str = ""
    tool_call_id: str = ""
    tool_name: str = ""
    args: object = None
    result: Content = None
    is_error: Flag = False


class TranscriptLine(Struct, frozen=True):
    """One line of a transcript, decoded strictly."""

    role: str = ""
    type: str = ""
    message: object = None  # AgentMessage


class TranscriptBlock(Struct, frozen=True):
    type: str = ""
    name: str = ""
    input: object = None
