"""Conversations as lists, searches and readers see them."""

from datetime import datetime

from pydantic import Field

from cursor_chat_history.store.answers.base import Answer, Fate, TokenUse, optional
from cursor_chat_history.store.transcript import EditAction, Role, ToolKind


class QualityFactors(Answer):
    has_code_blocks: bool
    code_block_count: int
    has_assistant_response: bool
    has_solution_indicators: bool
    has_ongoing_problems: bool
    has_file_references: bool
    file_reference_count: int
    has_git_link: bool
    message_count: int
    conversation_depth: str


class ConversationSummary(Answer):
    conversation_id: str
    agent: str
    format: str
    title: str | None = optional()
    project_name: str | None = optional()
    created_at: datetime
    updated_at: datetime
    message_count: int
    size: int
    has_code_blocks: bool
    relevant_files: list[str]
    attached_folders: list[str]
    first_message: str | None = optional()
    ai_generated_summary: str | None = optional()
    times_inferred: bool | None = optional()
    source_missing: bool | None = optional()
    imported: bool | None = optional()
    """It came from another machine, so its agent does not have it here."""
    relevance_score: float | None = optional()


class ListedConversation(ConversationSummary):
    quality_score: int | None = optional()
    quality_factors: QualityFactors | None = optional()
    related_because: list[str] | None = optional()


class ConversationList(Answer):
    conversations: list[ListedConversation]
    total_found: int
    elsewhere: int | None = optional()
    """How many more match in other projects, when the answer was kept to one."""


class Excerpt(Answer):
    message_number: int
    role: str
    time: datetime
    text: str
    undone: bool | None = optional()
    highlights: list[tuple[int, int]] = Field(default=[], exclude=True)


class ProjectMatch(Answer):
    exact_path_match: bool
    partial_path_match: bool
    file_path_match: bool
    fuzzy_match: bool
    matched_paths: list[str]
    matched_files: list[str]


class FoundConversation(ConversationSummary):
    excerpts: list[Excerpt] = Field(default=[])
    match_details: ProjectMatch | None = optional()


class SharedMatch(Answer):
    """A teammate's conversation, of which only some quotes are known."""

    conversation_id: str
    agent: str
    shared_by: str
    updated_at: datetime
    relevant_files: list[str]
    commits: list[str]
    excerpts: list[Excerpt]


class SearchResults(Answer):
    conversations: list[FoundConversation]
    total_results: int
    """How many are returned; `total_found` is how many there are."""
    total_found: int
    elsewhere: int | None = optional()
    query: str
    partial: bool
    """Nothing matched well, so these are the best partial matches."""
    nothing_relevant: bool | None = optional()
    """A question had some words in common with conversations, and none was about it."""
    shared: list[SharedMatch] | None = optional()
    notes: list[str] | None = optional()


class ConversationDetails(ConversationSummary):
    workspace_root: str | None = optional()
    branch: str | None = optional()
    model: str | None = optional()
    prompt_count: int
    reply_count: int
    tool_call_count: int
    edit_count: int
    captured_files: list[str]
    read_files: list[str]
    commits: list[str]
    tokens: TokenUse | None = optional()
    fate: Fate | None = optional()


class ShownEdit(Answer):
    path: str
    action: EditAction
    time: datetime
    added: list[str]
    removed: list[str]


class ShownMessage(Answer):
    number: int
    role: Role
    time: datetime
    time_inferred: bool | None = optional()
    subagent: str | None = optional()
    tool: str | None = optional()
    tool_kind: ToolKind | None = optional()
    failed: bool | None = optional()
    undone: bool | None = optional()
    text: str
    output: str | None = optional()
    edits: list[ShownEdit] | None = optional()


class WholeConversation(Answer):
    conversation: ConversationDetails
    code_block_count: int
    messages: list[ShownMessage]
    hooked_edits: list[ShownEdit]
    """Edits that a hook reported and the agent's own history does not show."""
