"""Figures about a whole history."""

from datetime import datetime

from cursor_chat_history.store.answers.base import Answer, TokenUse, optional


class Overview(Answer):
    total_conversations: int
    total_messages: int
    total_code_blocks: int
    total_edits: int
    average_conversation_size: int
    average_messages_per_conversation: float
    total_files: int
    total_folders: int
    first_activity: datetime | None
    last_activity: datetime | None
    agents: dict[str, int]
    total_commits: int
    linked_commits: int
    linked_commit_share: float
    tokens: TokenUse | None = optional()
    conversations_with_tokens: int | None = optional()


class FileUse(Answer):
    file: str
    project_name: str | None
    mentions: int
    conversation_count: int
    conversations: list[str]
    extension: str


class LanguageUse(Answer):
    language: str
    code_blocks: int
    edits: int
    conversations: list[str]
    average_code_length: int


class Period(Answer):
    period: str
    conversation_count: int
    message_count: int
    average_size: int
    conversation_ids: list[str]


class SizeBin(Answer):
    range: str
    count: int


class Sizes(Answer):
    distribution: list[int]
    percentiles: dict[str, int]
    bins: list[SizeBin]


class Breakdowns(Answer):
    files: list[FileUse] | None = optional()
    languages: list[LanguageUse] | None = optional()
    temporal: list[Period] | None = optional()
    size: Sizes | None = optional()


class ConversationFigures(Answer):
    conversation_id: str
    message_count: int
    size: int
    files: list[str]
    has_code_blocks: bool


class Analytics(Answer):
    overview: Overview
    breakdowns: Breakdowns
    conversation_ids: list[str]
    conversations: list[ConversationFigures]
    elsewhere: int | None = optional()
