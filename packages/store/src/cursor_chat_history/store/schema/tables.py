"""The tables as they are today. A change here needs a new step in `migrations`; a test compares the two."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from cursor_chat_history.store.schema.instants import Instant

_CLUSTERED = {"sqlite_with_rowid": False}


class Table(SQLModel, registry=registry()):
    """Has its own registry, so that our table names cannot clash with those of a host program."""


def _time(**options: Any) -> Any:
    return Field(sa_type=Instant, **options)


def _part_of(parent: str, **options: Any) -> Any:
    return Field(foreign_key=parent, ondelete="CASCADE", **options)


def _starts_at(value: int, **options: Any) -> Any:
    return Field(default=value, sa_column_kwargs={"server_default": text(str(value))}, **options)


def _starts_empty() -> Any:
    return Field(default="", sa_column_kwargs={"server_default": ""})


class Repository(Table, table=True):
    __tablename__ = "repositories"

    key: int = Field(default=None, primary_key=True)
    git_dir: str = Field(unique=True)
    """The common directory, which all of a repository's worktrees share."""
    top: str
    followed: bool = _starts_at(0)
    """Its commits are recorded: it was worked in, not merely read from."""
    refs_stamp: str | None = None
    tips: str = ""
    """The commits that its refs pointed at when it was last read, separated by spaces."""
    recorded_since: datetime | None = _time(default=None)
    birthmark: str | None = None
    """What tells its git directory from any other, and stays the same when its folder is moved."""


class FormerPlace(Table, table=True):
    """A folder that held a checkout of the repository. Agents' histories still call its files by it."""

    __tablename__ = "former_places"
    __table_args__ = (UniqueConstraint("repository_key", "folder"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = _part_of("repositories.key")
    folder: str
    left_at: datetime = _time()


class FormerPlaceUser(Table, table=True):
    """The conversation means the repository when it names that folder, whatever is there now."""

    __tablename__ = "former_place_users"
    __table_args__ = _CLUSTERED

    conversation_key: int = _part_of("conversations.key", primary_key=True)
    place_key: int = _part_of("former_places.key", primary_key=True)


class Conversation(Table, table=True):
    __tablename__ = "conversations"
    __table_args__ = (
        Index("conversations_to_link", "unlinked_since", sqlite_where=text("unlinked_since IS NOT NULL")),
        Index("conversations_to_observe", "unobserved", sqlite_where=text("unobserved")),
    )

    key: int = Field(default=None, primary_key=True)
    conversation_id: str = Field(unique=True)
    bare_id: str = Field(index=True)
    """The id without the agent's prefix."""
    agent: str
    workspace_root: str | None = Field(default=None, index=True)
    project_name: str | None = Field(default=None, index=True)
    repository_key: int | None = Field(default=None, foreign_key="repositories.key", index=True)
    created_at: datetime = _time(index=True)
    updated_at: datetime = _time(index=True)
    times_inferred: bool = _starts_at(0)
    message_count: int = _starts_at(0)
    prompt_count: int = _starts_at(0)
    reply_count: int = _starts_at(0)
    tool_call_count: int = _starts_at(0)
    code_block_count: int = _starts_at(0)
    edit_count: int = _starts_at(0)
    file_count: int = _starts_at(0)
    size: int = _starts_at(0)
    sounds_solved: bool = _starts_at(0)
    sounds_stuck: bool = _starts_at(0)
    inherited_count: int = _starts_at(0)
    """How many opening messages a fork copied. They are the original's work, and count only there."""
    source: str | None = None
    source_richness: int = _starts_at(0)
    source_missing: bool = _starts_at(0)
    unlinked_since: datetime | None = _time(default=None)
    """The time of the earliest change that linking has not seen."""
    unobserved: bool = _starts_at(0)
    """It has turns that may still need an observation."""
    observed_until: datetime | None = _time(default=None)
    """When the last observed turn ended."""
    observed_count: int = _starts_at(0)
    """The highest message number that observations have seen."""
    turn_ended_at: datetime | None = _time(default=None)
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
    copy_afresh: bool = _starts_at(0)
    """Our copy was made by older rules, or was damaged. What its source still has is copied again."""


class Message(Table, table=True):
    __tablename__ = "messages"
    __table_args__ = (Index("prompts_by_digest", "digest", sqlite_where=text("role = 'user'")),)

    id: int = Field(primary_key=True)
    digest: int
    role: str
    time: datetime = _time()
    time_inferred: bool
    tool: str | None
    tool_kind: str | None
    failed: bool
    subagent: str | None
    text: str
    extra_terms: str | None
    output: str | None
    position: int = _starts_at(0, index=True)
    """Its place in the conversation, in the form of an id. It differs from `id` once one has come late."""
    undone: bool = _starts_at(0)


class CodeBlock(Table, table=True):
    __tablename__ = "code_blocks"
    __table_args__ = _CLUSTERED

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
    placed: bool = _starts_at(0)
    """Whether its repository has been looked for."""
    repository_key: int | None = Field(default=None, foreign_key="repositories.key", index=True)
    checkout: str | None = None
    path: str | None = None
    """Relative to `checkout`, the top of the working tree that holds it."""


class ConversationFile(Table, table=True):
    __tablename__ = "conversation_files"
    __table_args__ = _CLUSTERED

    conversation_key: int = _part_of("conversations.key", primary_key=True)
    file_key: int = Field(foreign_key="files.key", primary_key=True, index=True)
    kind: str = Field(primary_key=True)
    """`edited`, `folder`, `workspace` or a kind of touch."""
    mentions: int


class Touch(Table, table=True):
    __tablename__ = "touches"
    __table_args__ = _CLUSTERED

    message_id: int = Field(primary_key=True)
    file_key: int = Field(primary_key=True)
    kind: str = Field(primary_key=True)


class Edit(Table, table=True):
    __tablename__ = "edits"
    __table_args__ = (
        Index("edits_by_file", "file_key", "time"),
        Index("edits_by_conversation", "conversation_key", "message_id", "file_key"),
    )

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _part_of("conversations.key")
    message_id: int | None
    """None for an edit that a hook reported and the agent's own history does not show."""
    file_key: int = Field(foreign_key="files.key")
    time: datetime = _time()
    undated: bool
    """The source gave only the time when the conversation ended, so the edit may be earlier than `time`."""
    action: str
    added: str
    removed: str
    added_checksums: str = _starts_empty()
    removed_checksums: str = _starts_empty()
    """Of the lines that redaction changed."""
    observation_key: int | None = Field(default=None, index=True)


class Visit(Table, table=True):
    """A place that a conversation went to, or named in a command. Only exclusions ask."""

    __tablename__ = "visits"
    __table_args__ = _CLUSTERED

    conversation_key: int = _part_of("conversations.key", primary_key=True)
    location: str = Field(primary_key=True)


class CommitClaim(Table, table=True):
    __tablename__ = "commit_claims"

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _part_of("conversations.key", index=True)
    message_id: int | None
    """None when the git hook found the conversation's id in its environment."""
    folder_key: int | None = Field(foreign_key="files.key", index=True)
    started_at: datetime = _time()
    ended_at: datetime = _time(index=True)
    hash: str | None = Field(index=True)
    subject: str | None


class Commit(Table, table=True):
    __tablename__ = "commits"

    key: int = Field(default=None, primary_key=True)
    commit_hash: str = Field(unique=True)
    repo_path: str
    branch: str | None
    author: str
    parents: str
    authored_at: datetime = _time(index=True)
    committed_at: datetime = _time()
    created_at: datetime = _time()
    message: str


class RepositoryCommit(Table, table=True):
    """Two clones hold the same commit, and each links it to its own conversations."""

    __tablename__ = "repository_commits"
    __table_args__ = (
        Index("commits_by_time", "repository_key", "committed_at"),
        Index("commits_to_link", "repository_key", sqlite_where=text("unlinked")),
        _CLUSTERED,
    )

    commit_key: int = _part_of("commits.key", primary_key=True)
    repository_key: int = _part_of("repositories.key", primary_key=True)
    committed_at: datetime = _time()
    reachable: bool
    unlinked: bool


class CommitFile(Table, table=True):
    __tablename__ = "commit_files"
    __table_args__ = _CLUSTERED

    commit_key: int = _part_of("commits.key", primary_key=True)
    path: str = Field(primary_key=True, index=True)
    status: str
    """`A`, `M`, `D` or `R`."""
    old_path: str | None


class Rewrite(Table, table=True):
    """An amend, rebase, squash or cherry-pick made `new_hash` out of `old_hash`."""

    __tablename__ = "rewrites"
    __table_args__ = _CLUSTERED

    old_hash: str = Field(primary_key=True)
    new_hash: str = Field(primary_key=True, index=True)


class Link(Table, table=True):
    __tablename__ = "links"
    __table_args__ = (UniqueConstraint("conversation_key", "commit_key"),)

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _part_of("conversations.key")
    commit_key: int = _part_of("commits.key", index=True)
    repository_key: int | None = Field(default=None, foreign_key="repositories.key")
    """Whose linking made it, and so may take it back. None for a manual or an imported link."""
    status: str
    confidence: float
    evidence: str
    matched_lines: int = _starts_at(0)
    total_lines: int = _starts_at(0)
    uncertain: bool = _starts_at(0)
    message_numbers: str = ""
    created_at: datetime = _time()


class LinkFile(Table, table=True):
    __tablename__ = "link_files"
    __table_args__ = _CLUSTERED

    link_key: int = _part_of("links.key", primary_key=True)
    path: str = Field(primary_key=True)


class LinkRemoval(Table, table=True):
    """The user said that these two do not belong together."""

    __tablename__ = "link_removals"
    __table_args__ = _CLUSTERED

    commit_key: int = _part_of("commits.key", primary_key=True)
    conversation_key: int = _part_of("conversations.key", primary_key=True, index=True)


class Observation(Table, table=True):
    __tablename__ = "observations"
    __table_args__ = (Index("observations_to_announce", "announced", sqlite_where=text("NOT announced")),)

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _part_of("conversations.key", index=True)
    time: datetime = _time()
    local_time: str
    """`YYYY-MM-DD HH:MM` where the user was, so that a row does not change when they travel."""
    type: str
    title: str
    announced: bool = _starts_at(0)
    message_id: int | None = None
    """Its last message. None when only hooks have told of the turn."""


class ObservationFile(Table, table=True):
    __tablename__ = "observation_files"
    __table_args__ = _CLUSTERED

    observation_key: int = _part_of("observations.key", primary_key=True)
    file_key: int = Field(foreign_key="files.key", primary_key=True, index=True)
    modified: bool


class TimelineSettings(Table, table=True):
    __tablename__ = "timeline_settings"

    repository_key: int = _part_of("repositories.key", primary_key=True)
    enabled: bool | None = None
    """None until the user has said either way."""
    file_name: str = "CLAUDE.md"
    excludes: str = ""
    since: datetime = _time(nullable=True)
    """When timelines were first used here."""
    whole_history: bool = _starts_at(0)
    """Edits from before then have rows too."""


class RetiredRow(Table, table=True):
    """A row of ours that is taken out of any timeline where it turns up."""

    __tablename__ = "retired_rows"
    __table_args__ = _CLUSTERED

    digest: str = Field(primary_key=True)


class OwedTimeline(Table, table=True):
    """A folder whose timeline is behind. It stays here until the write succeeds."""

    __tablename__ = "timeline_backlog"
    __table_args__ = _CLUSTERED

    repository_key: int = _part_of("repositories.key", primary_key=True)
    checkout: str = Field(primary_key=True)
    folder: str = Field(primary_key=True)
    duty: int


class Source(Table, table=True):
    __tablename__ = "sources"

    name: str = Field(primary_key=True)
    stamp: str
    read_at: datetime = _time()
    problems: str = ""
    skipped: str = "{}"


class SourceEntry(Table, table=True):
    __tablename__ = "source_entries"
    __table_args__ = _CLUSTERED

    source: str = Field(primary_key=True)
    conversation_id: str = Field(primary_key=True, index=True)
    fingerprint: str
    message_count: int
    skipped: str
    read_at: datetime = _time()


class Exclusion(Table, table=True):
    """What the user asked us not to keep: a `conversation` by its id, or a `project` by its folder."""

    __tablename__ = "exclusions"

    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class KeptOut(Table, table=True):
    """A conversation that was in an excluded project. It stays out when its paths no longer show that."""

    __tablename__ = "kept_out"
    __table_args__ = _CLUSTERED

    conversation_id: str = Field(primary_key=True)
    project: str = Field(primary_key=True)


class Leftover(Table, table=True):
    """Text was taken out of this conversation, and may still be in free pages or in our other files."""

    __tablename__ = "leftovers"
    __table_args__ = _CLUSTERED

    conversation_id: str = Field(primary_key=True)
    in_free_pages: bool = _starts_at(1)


class RuleVersion(Table, table=True):
    __tablename__ = "rule_versions"
    __table_args__ = _CLUSTERED

    name: str = Field(primary_key=True)
    version: int
