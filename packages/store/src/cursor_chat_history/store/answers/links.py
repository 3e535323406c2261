"""Conversations, commits and the links between them."""

from datetime import datetime
from typing import Literal

from cursor_chat_history.store.answers.base import Answer, optional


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


class Evidence(Answer):
    kind: str
    matched_lines: int
    total_lines: int
    message_numbers: list[int]
    uncertain: bool


class LinkRow(Answer):
    conversation_id: str
    commit_hash: str
    matched_files: list[str]
    confidence: float
    status: str
    created_at: datetime
    evidence: Evidence
    explanation: str


class Turn(Answer):
    """The exchange around one message."""

    message_number: int
    time: datetime
    prompt_number: int | None = optional()
    earlier_prompt: str | None = optional()
    """Given when the prompt itself is only a go-ahead."""
    prompt: str | None = optional()
    said: str | None = optional()
    outcome: str | None = optional()
    undone: bool | None = optional()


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


class CommitConversations(Answer):
    commit: CommitRow
    conversations: list[LinkedConversation]


class KeywordMatch(Answer):
    keyword: str
    count: int
    excerpts: list[str]


class FileConversation(Answer):
    conversation: ConversationRow
    relevance: Literal["direct", "indirect"]
    edited: bool
    turn: Turn | None = optional()
    keyword_matches: list[KeywordMatch] | None = optional()


class FileCommit(Answer):
    commit: CommitRow
    relevance: Literal["direct", "indirect"]
    conversation_ids: list[str]


class LineOrigin(Answer):
    start_line: int
    end_line: int
    explanation: str
    commit_hash: str | None
    conversation_id: str | None
    turn: Turn | None = optional()


class FileContext(Answer):
    file_path: str
    lines: list[LineOrigin] | None = optional()
    conversations: list[FileConversation]
    commits: list[FileCommit]
    total_conversations: int
    elsewhere: int | None = optional()


class ManualLink(Answer):
    conversation_id: str
    commit_hash: str
    matched_files: list[str]
    confidence: float
    status: Literal["manual", "preview", "declined"]
