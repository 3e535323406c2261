"""The answers that the store gives: conversations, search results, commits and links.

A model's docstring goes into the schemas that agents are shown.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, SerializationInfo, field_serializer
from pydantic.alias_generators import to_camel

from cursor_chat_history.store.hunks import DIVIDER, joined, one_sided
from cursor_chat_history.store.transcript import EditAction, Role, ToolKind

Fate: TypeAlias = Literal["present", "replaced", "unmerged", "uncommitted", "discarded"]
"""What became of a conversation's edits, seen from one checkout."""


class Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)

    def to_json(self, *, uncut: bool = False) -> dict[str, Any]:
        """Give the answer as JSON values. With `uncut`, reasons and prompts are given whole."""
        return self.model_dump(mode="json", by_alias=True, context=uncut)


def optional() -> Any:
    """Declare a field that is left out of the JSON when it has no value."""
    return Field(default=None, exclude_if=lambda value: value is None)


class TokenUse(Answer):
    input: int
    output: int
    cached: int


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
    """Whether it came from another machine, so that its agent does not have it here."""
    relevance_score: float | None = optional()


class CommitLabel(Answer):
    """The few words that name a commit."""

    commit_hash: str
    subject: str


class ConversationWithWork(ConversationSummary):
    commits: list[CommitLabel] | None = optional()
    """Newest first."""
    fate: Fate | None = optional()


class ListedConversation(ConversationWithWork):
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


class FoundConversation(ConversationWithWork):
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
    hunks: list[list[Annotated[str, Field(pattern=r"^[-+ ][^\n]*$")]]] | None = optional()
    """The places that it changed. Left out for a whole file, and where they are not known."""

    @property
    def diff(self) -> list[str]:
        """Its lines, each with its mark. Those that begin with `@@` stand between separate places."""
        if self.hunks:
            return joined(self.hunks).split("\n")
        lines = []
        for mark, word, side in (("-", "Removed", self.removed), ("+", "Added", self.added)):
            if side and self.action == "update" and len(self.removed) + len(self.added) > 1:
                lines.append(f"{DIVIDER} {word}, in one place or in several")
            lines += one_sided(mark, side)
        return lines

    @property
    def size(self) -> tuple[int, int]:
        """How many lines the diff adds, and how many it removes. A line that was moved counts in both."""
        marks = [line[0] for line in self.diff]
        return marks.count("+"), marks.count("-")


class ShownMessage(Answer):
    number: int
    role: Role
    time: datetime
    time_inferred: bool | None = optional()
    subagent: str | None = optional()
    tool: str | None = optional()
    tool_kind: ToolKind | None = optional()
    failed: bool | None = optional()
    refused: bool | None = optional()
    """It failed because the user did not allow it."""
    undone: bool | None = optional()
    text: str
    arguments: str | None = optional()
    """What a tool was given besides `text`. For an edit that failed, the diff that it would have made."""
    output: str | None = optional()
    edits: list[ShownEdit] | None = optional()

    @property
    def setback(self) -> Literal["refused", "not approved here", "failed"] | None:
        """The word for a call that did not do its work."""
        if self.refused:
            return "refused"
        if not self.failed:
            return None
        return "not approved here" if self.tool_kind == "plan" else "failed"


class WholeConversation(Answer):
    conversation: ConversationDetails
    code_block_count: int
    messages: list[ShownMessage]
    hooked_edits: list[ShownEdit]
    """Edits that a hook reported and the agent's own history does not show."""


class ConversationRow(Answer):
    conversation_id: str
    agent: str
    workspace_root: str | None
    project_name: str | None
    title: str | None
    summary: str | None
    ai_summary: str | None
    relevant_files: list[str]
    attached_folders: list[str]
    captured_files: list[str]
    searchable_text: str | None
    created_at: datetime
    updated_at: datetime
    last_hook_event: str | None
    source_missing: bool | None = optional()
    imported: bool | None = optional()
    shared_by: str | None = optional()
    """The teammate whose conversation it is. Only its quotes are on this machine."""
    fate: Fate | None = optional()


class CommitRow(Answer):
    commit_hash: str
    repo_path: str
    branch: str | None
    author: str
    message: str
    """The subject line."""
    committed_at: datetime
    """The author's date, which a rebase keeps."""
    changed_files: list[str]
    created_at: datetime
    replaced_by: str | None = optional()
    body: str | None = optional()
    """The rest of the message. It is given where the commit itself is the question."""
    co_authors: list[str] | None = optional()


class Evidence(Answer):
    kind: str
    matched_lines: int
    total_lines: int
    message_numbers: list[int]
    uncertain: bool = False
    """True only for a nearby conversation."""


class LinkRow(Answer):
    conversation_id: str
    commit_hash: str
    matched_files: list[str]
    confidence: float
    status: str
    created_at: datetime
    evidence: Evidence
    explanation: str
    tokens: TokenUse | None = optional()
    """What the conversation used for this commit, since its last one."""


class Reason(Answer):
    """A passage that tells why, as it was said."""

    text: str
    speaker: Literal["user", "assistant", "plan", "thinking", "commit"]
    message_number: int | None = optional()
    """None for a passage of the commit's message."""
    before_change: bool | None = optional()
    """True if it describes the code as it was before these lines."""
    start_line: int | None = optional()
    """With `end_line`, the lines that it is about, in the answer for a whole file."""
    end_line: int | None = optional()
    likelihood: float = Field(default=1, exclude=True)
    """How likely it is to be a reason, by the ranker. 1 if a model chose it, or a teammate shared it."""
    passage_id: str = Field(default="", exclude=True)
    """What a stored choice knows its passage by."""
    passage: str = Field(default="", exclude=True)
    """All of the paragraph that `text` was taken from."""
    at_length: str = Field(default="", exclude=True)
    """`text` with as much of what follows it as makes a short read."""

    @field_serializer("text")
    def _text(self, text: str, asked: SerializationInfo) -> str:
        return self.passage if asked.context else text


class Turn(Answer):
    """The request that led to one message."""

    message_number: int
    time: datetime
    prompt_number: int | None = optional()
    prompt_time: datetime | None = optional()
    prompt: str | None = optional()
    whole_prompt: str = Field(default="", exclude=True)
    agreed_to: Reason | None = optional()
    """What the agent had proposed, if the prompt only told it to go ahead."""
    undone: bool | None = optional()

    @field_serializer("prompt")
    def _prompt(self, prompt: str | None, asked: SerializationInfo) -> str | None:
        return self.whole_prompt if asked.context else prompt


class LinkedCommit(Answer):
    commit: CommitRow
    link: LinkRow


class ConversationCommits(Answer):
    conversation: ConversationRow
    commits: list[LinkedCommit]


class ConversationCommitsList(Answer):
    results: list[ConversationCommits]
    total_found: int
    elsewhere: int | None = optional()


class LinkedConversation(Answer):
    conversation: ConversationRow
    link: LinkRow
    turn: Turn | None = optional()
    reasons: list[Reason] | None = optional()
    subjects: list[Any] = Field(default=[], exclude=True)
    """What the linker sought those reasons for."""


class CommitConversations(Answer):
    commit: CommitRow
    conversations: list[LinkedConversation]
    nearby: list[LinkedConversation] = Field(default=[])


class ManualLink(Answer):
    conversation_id: str
    commit_hash: str
    matched_files: list[str]
    confidence: float
    status: Literal["manual", "preview", "declined"]
