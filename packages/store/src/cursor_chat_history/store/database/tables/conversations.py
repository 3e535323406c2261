"""Conversations, their messages, and what those did to files."""

from sqlalchemy import Index, text
from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import (
    CLUSTERED,
    Table,
    json_field,
    part_of,
    starts_as,
    starts_at,
)


class Conversation(Table, table=True):
    __tablename__ = "conversations"

    key: int = Field(default=None, primary_key=True)
    conversation_id: str = Field(unique=True)
    bare_id: str = Field(index=True)
    """The id without the agent's prefix."""
    agent: str
    workspace_root: str | None = Field(default=None, index=True)
    project_name: str | None = Field(default=None, index=True)
    repository_key: int | None = Field(default=None, foreign_key="repositories.key", index=True)
    created_at: int = Field(index=True)
    updated_at: int = Field(index=True)
    times_inferred: bool = starts_at(0)
    message_count: int = starts_at(0)
    prompt_count: int = starts_at(0)
    reply_count: int = starts_at(0)
    tool_call_count: int = starts_at(0)
    code_block_count: int = starts_at(0)
    edit_count: int = starts_at(0)
    file_count: int = starts_at(0)
    size: int = starts_at(0)
    sounds_solved: bool = starts_at(0)
    sounds_stuck: bool = starts_at(0)
    inherited_count: int = starts_at(0)
    """How many opening messages a fork copied. They are the original's work, and count only there."""
    source: str | None = None
    source_richness: int = starts_at(0)
    source_missing: bool = starts_at(0)
    observed_until: int | None = None
    """When the last observed turn ended."""
    observed_count: int = starts_at(0)
    """The highest message number that observations have seen."""
    turn_ended_at: int | None = None
    last_hook_event: str | None = None
    branch: str | None = None
    model: str | None = None
    title: str | None = None
    first_message: str | None = None
    summary: str | None = None
    closing_words: str | None = None
    """The last reply as a hook reported it, which can be ahead of the agent's own file."""
    ai_summary: str | None = None
    searchable_text: str | None = None
    extra_terms: str | None = None
    copy_afresh: bool = starts_at(0)
    """Our copy was made by older rules, or was damaged. What its source still has is copied again."""
    format: str = Field(default="jsonl", sa_column_kwargs=starts_as("jsonl"))
    work_title: str | None = None
    """What its main work was. It stands in for `title`."""
    forked_at: int | None = None
    """When its source made it, if that was after its first message was said."""


class Message(Table, table=True):
    __tablename__ = "messages"
    __table_args__ = (Index("prompts_by_digest", "digest", sqlite_where=text("role IN ('user', 'notice')")),)

    id: int = Field(primary_key=True)
    digest: int
    role: str
    time: int
    time_inferred: bool
    tool: str | None
    tool_kind: str | None
    failed: bool
    subagent: str | None
    text: str
    extra_terms: str | None
    output: str | None
    position: int = starts_at(0, index=True)
    """Its place in the conversation, in the form of an id. It differs from `id` once one has come late."""
    undone: bool = starts_at(0)
    saw_private: bool = starts_at(0)
    """It had a private passage, or it read or changed a file that has one."""


class TokenCount(Table, table=True):
    """What one call of the model used, at one of the messages that it produced."""

    __tablename__ = "token_counts"

    message_id: int = Field(primary_key=True)
    input: int
    output: int
    cached: int


class CodeBlock(Table, table=True):
    __tablename__ = "code_blocks"
    __table_args__ = CLUSTERED

    message_id: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    language: str
    size: int


class File(Table, table=True):
    """A file or folder by its absolute name. The same file in two worktrees has two rows and one `path`."""

    __tablename__ = "files"
    __table_args__ = (
        Index("files_by_path", "path", "repository_key"),
        Index("files_to_place", "placed", sqlite_where=text("NOT placed")),
    )

    key: int = Field(default=None, primary_key=True)
    location: str = Field(unique=True)
    name: str = Field(index=True)
    placed: bool = starts_at(0)
    """Whether its repository has been looked for."""
    repository_key: int | None = Field(default=None, foreign_key="repositories.key", index=True)
    checkout: str | None = None
    path: str | None = None
    """Relative to `checkout`, the top of the working tree that holds it."""


class ConversationFile(Table, table=True):
    __tablename__ = "conversation_files"
    __table_args__ = CLUSTERED

    conversation_key: int = part_of("conversations.key", primary_key=True)
    file_key: int = Field(foreign_key="files.key", primary_key=True, index=True)
    kind: str = Field(primary_key=True)
    """`edited`, `folder`, `workspace` or a kind of touch."""
    mentions: int


class Touch(Table, table=True):
    __tablename__ = "touches"
    __table_args__ = CLUSTERED

    message_id: int = Field(primary_key=True)
    file_key: int = Field(primary_key=True)
    kind: str = Field(primary_key=True)


class MessageFolder(Table, table=True):
    """A folder outside its conversation's own checkout that a message ran in, named or used a file of."""

    __tablename__ = "message_folders"
    __table_args__ = CLUSTERED

    message_id: int = Field(primary_key=True)
    file_key: int = Field(primary_key=True)


class Edit(Table, table=True):
    __tablename__ = "edits"
    __table_args__ = (
        Index("edits_by_file", "file_key", "time"),
        Index("edits_by_conversation", "conversation_key", "message_id", "file_key"),
        Index("undated_edits", "conversation_key", sqlite_where=text("undated")),
    )

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = part_of("conversations.key")
    message_id: int | None
    """None for an edit that a hook reported and the agent's own history does not show."""
    file_key: int = Field(foreign_key="files.key")
    time: int
    undated: bool
    """The source gave only the time when the conversation ended, so the edit may be earlier than `time`."""
    action: str
    added: str
    removed: str
    observation_key: int | None = Field(default=None, index=True)
    added_checksums: list[str] = json_field(default=[], sa_column_kwargs=starts_as("[]"))
    removed_checksums: list[str] = json_field(default=[], sa_column_kwargs=starts_as("[]"))
    """Of the lines that redaction changed."""


class Visit(Table, table=True):
    """A place that a conversation went to, or named in a command."""

    __tablename__ = "visits"
    __table_args__ = CLUSTERED

    conversation_key: int = part_of("conversations.key", primary_key=True)
    location: str = Field(primary_key=True)


class CommitClaim(Table, table=True):
    __tablename__ = "commit_claims"

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = part_of("conversations.key", index=True)
    message_id: int | None
    """None when the git hook found the conversation's id in its environment."""
    folder_key: int | None = Field(foreign_key="files.key", index=True)
    started_at: int
    ended_at: int = Field(index=True)
    hash: str | None = Field(index=True)
    subject: str | None
