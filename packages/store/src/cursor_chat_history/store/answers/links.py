"""Conversations, commits and the links between them."""

from datetime import datetime
from typing import Literal

from pydantic import Field, SerializationInfo, field_serializer

from cursor_chat_history.store.answers.base import Answer, Fate, TokenUse, optional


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
    speaker: Literal["user", "assistant", "plan", "thinking"]
    message_number: int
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
    prompt: str | None = optional()
    whole_prompt: str = Field(default="", exclude=True)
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


class CommitConversations(Answer):
    commit: CommitRow
    conversations: list[LinkedConversation]
    nearby: list[LinkedConversation] = Field(default=[])


class RangeConversation(LinkedConversation):
    """Its `link` is the one to the commit that it wrote the most of."""

    files: list[str]
    commits: list[str]
    lines: int
    """How many of the lines that the range adds it wrote. Lines such as `}` are not counted."""
    share: float


class RangeConversations(Answer):
    range: str
    commit: CommitRow | None = optional()
    """The merge that brought the range in, if that is what was asked about."""
    conversations: list[RangeConversation]
    unexplained: list[CommitRow]
    """The commits for which no conversation was found, oldest first."""
    nearby: list[LinkedConversation] = Field(default=[])
    total_commits: int
    total_lines: int


class KeywordMatch(Answer):
    keyword: str
    count: int
    excerpts: list[str]


class FileConversation(Answer):
    conversation: ConversationRow
    relevance: Literal["direct", "indirect"]
    edited: bool
    lines_present: int | None = optional()
    """How many of the file's lines it wrote, as the file is now. Lines such as `}` are not counted."""
    turn: Turn | None = optional()
    reasons: list[Reason] | None = optional()
    keyword_matches: list[KeywordMatch] | None = optional()


class FileCommit(Answer):
    commit: CommitRow
    relevance: Literal["direct", "indirect"]
    conversation_ids: list[str]
    unmerged: bool | None = optional()
    """True if it is not in this checkout's history."""


class LineOrigin(Answer):
    start_line: int
    end_line: int
    explanation: str
    commit_hash: str | None
    conversation_id: str | None
    turn: Turn | None = optional()
    reasons: list[Reason] = Field(default=[])
    shared_by: str | None = optional()
    carried_by: list[str] | None = optional()
    """The later commits that only moved, reformatted or restored the lines, newest first."""


class LineChange(Answer):
    """What one commit did to some lines."""

    commit: CommitRow
    added: list[str]
    removed: list[str]
    explanation: str
    conversation: ConversationRow | None = optional()
    turn: Turn | None = optional()
    reasons: list[Reason] = Field(default=[])


class Abandoned(Answer):
    """Something that was tried in a file, and is not there now."""

    conversation_id: str
    title: str | None
    time: datetime
    fate: Fate
    code: str
    """One of its lines."""
    tried: Reason | None = optional()
    why: Reason | None = optional()
    """What was said when it was taken out or given up."""
    why_in: str | None = optional()
    """The conversation that said so, if it is another."""
    removed_by: str | None = optional()
    """The short hash and the message of the commit that took it out, if no conversation says why."""


class FileContext(Answer):
    file_path: str
    lines: list[LineOrigin] | None = optional()
    conversations: list[FileConversation]
    abandoned: list[Abandoned] | None = optional()
    commits: list[FileCommit]
    total_conversations: int
    history: list[LineChange] | None = optional()
    elsewhere: int | None = optional()


class ManualLink(Answer):
    conversation_id: str
    commit_hash: str
    matched_files: list[str]
    confidence: float
    status: Literal["manual", "preview", "declined"]
