"""The store's tables, as SQLModel classes. Another tool may open a SQLModel `Session` on the file with them.

Every time is an integer of epoch milliseconds, unless its column says otherwise. A message's id is made of
its conversation's key and its number: see `message_ids.py`.

These classes describe the file, and do not build it. A change to them needs a new step in `migrations/`.
"""

import json
from typing import Any

from sqlalchemy import Dialect, Index, String, TypeDecorator, UniqueConstraint, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from cursor_chat_history.store.sqlite import as_json

_WITHOUT_ROWID = {"sqlite_with_rowid": False}


class Table(SQLModel, registry=registry()):
    """The base of every table. It has its own registry, so our names cannot clash with another program's."""


class _JsonText(TypeDecorator[object]):
    """A list or a mapping, stored as JSON text."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: object, dialect: Dialect) -> str:
        return as_json(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> object:
        return json.loads(value)


def _json_field(**options: Any) -> Any:
    return Field(sa_type=_JsonText, **options)


def _parent_key(parent: str, **options: Any) -> Any:
    """Make a column for the key of the row that this one is deleted with."""
    return Field(foreign_key=parent, ondelete="CASCADE", **options)


def _with_default(value: int, **options: Any) -> Any:
    """Make a column whose default both Python and SQLite know."""
    return Field(default=value, sa_column_kwargs={"server_default": text(str(value))}, **options)


def _text_default(value: str) -> dict[str, Any]:
    return {"server_default": value}


# Conversations, their messages, and what those did to files


class Conversation(Table, table=True):
    """One chat with an agent, its subagents included."""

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
    times_inferred: bool = _with_default(0)
    message_count: int = _with_default(0)
    prompt_count: int = _with_default(0)
    reply_count: int = _with_default(0)
    tool_call_count: int = _with_default(0)
    code_block_count: int = _with_default(0)
    edit_count: int = _with_default(0)
    file_count: int = _with_default(0)
    size: int = _with_default(0)
    sounds_solved: bool = _with_default(0)
    sounds_stuck: bool = _with_default(0)
    inherited_count: int = _with_default(0)
    """How many opening messages a fork copied. They are the original's work, and count only there."""
    source: str | None = None
    source_richness: int = _with_default(0)
    source_missing: bool = _with_default(0)
    observed_until: int | None = None
    """When the last observed turn ended."""
    observed_count: int = _with_default(0)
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
    copy_afresh: bool = _with_default(0)
    """Our copy was made by older rules, or was damaged. What its source still has is copied again."""
    format: str = Field(default="jsonl", sa_column_kwargs=_text_default("jsonl"))
    work_title: str | None = None
    """What its main work was. It stands in for `title`."""
    forked_at: int | None = None
    """When its source made it, if that was after its first message was said."""


class Message(Table, table=True):
    """One prompt, reply, thought, notice or tool call of a conversation."""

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
    position: int = _with_default(0, index=True)
    """Its order in the conversation, in the form of an id. It differs from `id` once one has come late."""
    undone: bool = _with_default(0)
    saw_private: bool = _with_default(0)
    """It had a private passage, or it read or changed a file that has one."""
    refused: bool = _with_default(0)
    """It failed because the user did not allow it."""
    arguments: str | None = None
    """What a tool was given besides `text`. For an edit that failed, the diff that it would have made."""


class TokenCount(Table, table=True):
    """The tokens that one call of the model used, at one of the messages that it produced."""

    __tablename__ = "token_counts"

    message_id: int = Field(primary_key=True)
    input: int
    output: int
    cached: int


class CodeBlock(Table, table=True):
    """One fenced block of code in a message."""

    __tablename__ = "code_blocks"
    __table_args__ = _WITHOUT_ROWID

    message_id: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    language: str
    size: int


class File(Table, table=True):
    """One file or folder, by its absolute name. A file in two worktrees has two rows and one `path`."""

    __tablename__ = "files"
    __table_args__ = (
        Index("files_by_path", "path", "repository_key"),
        Index("files_to_place", "placed", sqlite_where=text("NOT placed")),
    )

    key: int = Field(default=None, primary_key=True)
    location: str = Field(unique=True)
    name: str = Field(index=True)
    placed: bool = _with_default(0)
    """Whether its repository has been looked for."""
    repository_key: int | None = Field(default=None, foreign_key="repositories.key", index=True)
    checkout: str | None = None
    path: str | None = None
    """Relative to `checkout`, the top of the working tree that holds it."""


class ConversationFile(Table, table=True):
    """One way in which a conversation used a file or a folder, and how often it did."""

    __tablename__ = "conversation_files"
    __table_args__ = _WITHOUT_ROWID

    conversation_key: int = _parent_key("conversations.key", primary_key=True)
    file_key: int = Field(foreign_key="files.key", primary_key=True, index=True)
    kind: str = Field(primary_key=True)
    """`edited`, `folder`, `workspace` or a kind of touch."""
    mentions: int


class Touch(Table, table=True):
    """One use of a file by a message, such as a read, that is not an edit with known lines."""

    __tablename__ = "touches"
    __table_args__ = _WITHOUT_ROWID

    message_id: int = Field(primary_key=True)
    file_key: int = Field(primary_key=True)
    kind: str = Field(primary_key=True)


class MessageFolder(Table, table=True):
    """A folder outside its conversation's own checkout that a message ran in, named or used a file of."""

    __tablename__ = "message_folders"
    __table_args__ = _WITHOUT_ROWID

    message_id: int = Field(primary_key=True)
    file_key: int = Field(primary_key=True)


class Edit(Table, table=True):
    """One change to one file that succeeded, with the lines that it added and removed."""

    __tablename__ = "edits"
    __table_args__ = (
        Index("edits_by_file", "file_key", "time"),
        Index("edits_by_conversation", "conversation_key", "message_id", "file_key"),
        Index("undated_edits", "conversation_key", sqlite_where=text("undated")),
    )

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _parent_key("conversations.key")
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
    added_checksums: list[str] = _json_field(default=[], sa_column_kwargs=_text_default("[]"))
    removed_checksums: list[str] = _json_field(default=[], sa_column_kwargs=_text_default("[]"))
    """Of the lines that redaction changed."""
    hunks: str | None = None
    """Its diff, in the form of `store.hunks`. None for a whole file, and where its places are not known."""


class VisitedPath(Table, table=True):
    """A folder or a file that a conversation went to, or named in a command."""

    __tablename__ = "visits"
    __table_args__ = _WITHOUT_ROWID

    conversation_key: int = _parent_key("conversations.key", primary_key=True)
    location: str = Field(primary_key=True)


class CommitClaim(Table, table=True):
    """One sign that a conversation made a commit, such as a `git commit` that it ran."""

    __tablename__ = "commit_claims"

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _parent_key("conversations.key", index=True)
    message_id: int | None
    """None when the git hook found the conversation's id in its environment."""
    folder_key: int | None = Field(foreign_key="files.key", index=True)
    started_at: int
    ended_at: int = Field(index=True)
    hash: str | None = Field(index=True)
    subject: str | None


# Repositories, their commits, and the links to conversations


class Repository(Table, table=True):
    """One git repository on this machine, with all of its worktrees."""

    __tablename__ = "repositories"

    key: int = Field(default=None, primary_key=True)
    git_dir: str = Field(unique=True)
    """The common directory, which all of a repository's worktrees share."""
    top: str
    followed: bool = _with_default(0)
    """Its commits are recorded: it was worked in, not merely read from."""
    refs_stamp: str | None = None
    tips: list[str] = _json_field(default=[])
    """The commits that its refs pointed at when it was last read."""
    recorded_since: int | None = None
    birthmark: str | None = None
    """The fingerprint of its git directory, which stays the same when its folder is moved."""
    origin: str | None = None
    """The owner and the name in the address of its main remote, such as `acme/shop`."""


class FormerLocation(Table, table=True):
    """A folder that held a checkout of the repository. Agents' histories still call its files by it."""

    __tablename__ = "former_places"
    __table_args__ = (UniqueConstraint("repository_key", "folder"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = _parent_key("repositories.key")
    folder: str
    left_at: int


class FormerLocationUse(Table, table=True):
    """A conversation that means the repository when it names a former location, whatever is there now."""

    __tablename__ = "former_place_users"
    __table_args__ = _WITHOUT_ROWID

    conversation_key: int = _parent_key("conversations.key", primary_key=True)
    place_key: int = _parent_key("former_places.key", primary_key=True)


class Commit(Table, table=True):
    """One commit's author, times and message. Its diff is not stored, since git has it."""

    __tablename__ = "commits"

    key: int = Field(default=None, primary_key=True)
    commit_hash: str = Field(unique=True)
    repo_path: str
    branch: str | None
    author: str
    parents: list[str] = _json_field()
    authored_at: int = Field(index=True)
    committed_at: int
    created_at: int
    message: str


class RepositoryCommit(Table, table=True):
    """One commit in one repository. Two clones have the same commit, and each links it to its own chats."""

    __tablename__ = "repository_commits"
    __table_args__ = (
        Index("commits_by_time", "repository_key", "committed_at"),
        _WITHOUT_ROWID,
    )

    commit_key: int = _parent_key("commits.key", primary_key=True)
    repository_key: int = _parent_key("repositories.key", primary_key=True)
    committed_at: int
    reachable: bool


class CommitFile(Table, table=True):
    """One file that a commit changed."""

    __tablename__ = "commit_files"
    __table_args__ = (
        Index("renamed_files", "old_path", sqlite_where=text("old_path NOT NULL")),
        _WITHOUT_ROWID,
    )

    commit_key: int = _parent_key("commits.key", primary_key=True)
    path: str = Field(primary_key=True, index=True)
    status: str
    """`A`, `M`, `D` or `R`."""
    old_path: str | None


class Rewrite(Table, table=True):
    """One amend, rebase, squash or cherry-pick, which made `new_hash` out of `old_hash`."""

    __tablename__ = "rewrites"
    __table_args__ = _WITHOUT_ROWID

    old_hash: str = Field(primary_key=True)
    new_hash: str = Field(primary_key=True, index=True)


class Link(Table, table=True):
    """A conversation and a commit that it is behind, with the evidence."""

    __tablename__ = "links"
    __table_args__ = (UniqueConstraint("conversation_key", "commit_key"),)

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _parent_key("conversations.key")
    commit_key: int = _parent_key("commits.key", index=True)
    repository_key: int | None = Field(default=None, foreign_key="repositories.key")
    """Whose linking made it, and so may take it back. None for a manual or an imported link."""
    status: str
    confidence: float
    evidence: str
    matched_lines: int = _with_default(0)
    total_lines: int = _with_default(0)
    message_numbers: list[int] = _json_field(default=[])
    created_at: int


class LinkFile(Table, table=True):
    """One file that a linked conversation and commit have in common."""

    __tablename__ = "link_files"
    __table_args__ = _WITHOUT_ROWID

    link_key: int = _parent_key("links.key", primary_key=True)
    path: str = Field(primary_key=True)


class LinkLines(Table, table=True):
    """The lines of a commit that one message wrote in one file. `why` answers from these."""

    __tablename__ = "link_lines"
    __table_args__ = _WITHOUT_ROWID

    link_key: int = _parent_key("links.key", primary_key=True)
    path: str = Field(primary_key=True, index=True)
    """As the commit has it."""
    message_number: int = Field(primary_key=True)
    """0 for edits that only a hook told of."""
    edited_at: int
    checksums: list[str] = _json_field()
    adjusted: dict[str, str] = _json_field(sa_column_kwargs=_text_default("{}"))
    """The lines that were changed before the commit, each with the checksum of what the message wrote."""


class Nearby(Table, table=True):
    """A conversation that may explain a commit, with no evidence that it does. It is never a link."""

    __tablename__ = "nearby"
    __table_args__ = _WITHOUT_ROWID

    commit_key: int = _parent_key("commits.key", primary_key=True)
    conversation_key: int = _parent_key("conversations.key", primary_key=True, index=True)
    repository_key: int | None = Field(foreign_key="repositories.key")
    hint: str
    confidence: float
    files: list[str] = _json_field()
    message_numbers: list[int] = _json_field()
    created_at: int


class LinkRemoval(Table, table=True):
    """A conversation and a commit that the user said do not belong together."""

    __tablename__ = "link_removals"
    __table_args__ = _WITHOUT_ROWID

    commit_key: int = _parent_key("commits.key", primary_key=True)
    conversation_key: int = _parent_key("conversations.key", primary_key=True, index=True)


class SuspendedChoice(Table, table=True):
    """A link that the user made or removed by hand, while its conversation or its commit is kept out."""

    __tablename__ = "suspended_choices"
    __table_args__ = _WITHOUT_ROWID

    conversation_id: str = Field(primary_key=True)
    commit_hash: str = Field(primary_key=True)
    is_linked: bool
    confidence: float


class ChosenReasons(Table, table=True):
    """The passages that the user's own model chose as the reasons for some lines, all as checksums."""

    __tablename__ = "chosen_reasons"

    key: int = Field(default=None, primary_key=True)
    conversation_key: int | None = _parent_key("conversations.key")
    repository_key: int | None = _parent_key("repositories.key")
    about: str = Field(index=True)
    commit_message: str
    lines: list[str] = _json_field()
    passages: list[str] = _json_field()


# What has been read, what has changed, and what is excluded


class Source(Table, table=True):
    """One of the agents' history sources, as it was when it was last read."""

    __tablename__ = "sources"

    name: str = Field(primary_key=True)
    stamp: str
    """Stands for the state that all its files were in."""
    read_at: int
    problems: list[str] = _json_field()
    skipped: dict[str, int] = _json_field()
    bookmark: str | None = None
    """What its reader left to tell, next time, which conversations may have changed."""
    glancing_since: int | None = None
    """Since when it has had only incremental scans."""


class SourceEntry(Table, table=True):
    """One conversation in one source, and how far it has been read."""

    __tablename__ = "source_entries"
    __table_args__ = _WITHOUT_ROWID

    source: str = Field(primary_key=True)
    conversation_id: str = Field(primary_key=True, index=True)
    fingerprint: str
    message_count: int
    skipped: dict[str, int] = _json_field()
    read_at: int
    resume_point: str | None = None


class Change(Table, table=True):
    """One entry of the change log. A position is never used twice, even after its row has been trimmed."""

    __tablename__ = "changes"
    __table_args__ = (
        Index("changes_by_kind", "kind", "repository_key", "position"),
        {"sqlite_autoincrement": True},
    )

    position: int = Field(default=None, primary_key=True)
    kind: str
    key: int
    repository_key: int | None = None
    since: int | None = None


class Subscription(Table, table=True):
    """One subscriber to the change log. The log keeps the changes that it wants and has not dealt with."""

    __tablename__ = "consumers"
    __table_args__ = _WITHOUT_ROWID

    name: str = Field(primary_key=True)
    position: int
    """The position of the last change that it has dealt with."""
    kinds: list[str] = _json_field(default=[], sa_column_kwargs=_text_default("[]"))
    """The kinds of change that it wants. With none, which an older release leaves, every kind is kept."""
    repository_key: int | None = _parent_key("repositories.key", default=None)
    """The one repository whose changes it wants, if it does not want all."""


class RuleVersion(Table, table=True):
    """The version of one rule, such as redaction or linking, by which the stored results were derived."""

    __tablename__ = "rule_versions"
    __table_args__ = _WITHOUT_ROWID

    name: str = Field(primary_key=True)
    version: int


class Exclusion(Table, table=True):
    """One thing that the user asked us not to keep: a `conversation` by its id, or a `project` by folder."""

    __tablename__ = "exclusions"

    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class LiftedExclusion(Table, table=True):
    """An exclusion that the user has ended. Importing a store that still has it does not bring it back."""

    __tablename__ = "lifted_exclusions"
    __table_args__ = _WITHOUT_ROWID

    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class ExcludedConversation(Table, table=True):
    """A conversation that was in an excluded project. It stays out when its paths no longer show that."""

    __tablename__ = "kept_out"
    __table_args__ = _WITHOUT_ROWID

    conversation_id: str = Field(primary_key=True)
    project: str = Field(primary_key=True)


class PendingCleanup(Table, table=True):
    """A conversation whose clean-up is pending: removed text may be in free pages or our other files."""

    __tablename__ = "leftovers"
    __table_args__ = _WITHOUT_ROWID

    conversation_id: str = Field(primary_key=True)
    in_free_pages: bool = _with_default(1)


# The index for searching by meaning


class EmbeddingSettings(Table, table=True):
    """The model that searching by meaning uses. There is one row while that is on, and none otherwise."""

    __tablename__ = "meaning_settings"

    model_folder: str = Field(primary_key=True)
    model_stamp: str
    """Tells one model from another, whose vectors cannot be compared with its own."""


class Embedding(Table, table=True):
    """The embeddings of one message, or of the title as number 0.

    The table is empty unless the user has turned searching by meaning on. No key is used twice, so a reader
    can ask what is new.
    """

    __tablename__ = "meanings"
    __table_args__ = ({"sqlite_autoincrement": True},)

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _parent_key("conversations.key", index=True)
    message_id: int = Field(unique=True)
    checksum: int
    """Of the passages that the vectors were made from."""
    vectors: bytes
    """One for each passage, with a signed byte for each dimension."""


# What each turn did, and where that is published


class Observation(Table, table=True):
    """One line on what a finished turn did."""

    __tablename__ = "observations"

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = _parent_key("conversations.key", index=True)
    time: int
    local_time: str
    """`YYYY-MM-DD HH:MM` where the user was, so that it does not change when they travel."""
    type: str
    title: str
    message_id: int | None = None
    """Its last message. None when only hooks have told of the turn."""


class ObservationFile(Table, table=True):
    """One file that an observation's turn modified or read."""

    __tablename__ = "observation_files"
    __table_args__ = _WITHOUT_ROWID

    observation_key: int = _parent_key("observations.key", primary_key=True)
    file_key: int = Field(foreign_key="files.key", primary_key=True, index=True)
    modified: bool


class TimelineSettings(Table, table=True):
    """Whether and how one repository's observations are published in its folders."""

    __tablename__ = "publishing_settings"

    repository_key: int = _parent_key("repositories.key", primary_key=True)
    enabled: bool | None = None
    """None until the user has said either way."""
    file_name: str
    excludes: list[str] = _json_field()
    since: int = Field(nullable=True)
    """When timelines were first turned on here."""
    whole_history: bool = _with_default(0)
    """Edits from before then are published too."""


class RetiredObservation(Table, table=True):
    """An observation that is gone, and is withdrawn from any file where it turns up."""

    __tablename__ = "retired_observations"
    __table_args__ = _WITHOUT_ROWID

    digest: str = Field(primary_key=True)


class StaleFolder(Table, table=True):
    """A folder whose published observations are behind. It stays here until the write succeeds."""

    __tablename__ = "stale_folders"
    __table_args__ = _WITHOUT_ROWID

    repository_key: int = _parent_key("repositories.key", primary_key=True)
    checkout: str = Field(primary_key=True)
    folder: str = Field(primary_key=True)
    need: int


# Recall


class RecallSettings(Table, table=True):
    """Whether recall is on in one repository. It has no row until the user has said either way."""

    __tablename__ = "recall_settings"

    repository_key: int = _parent_key("repositories.key", primary_key=True)
    enabled: bool
    with_shared: bool
    rules_version: int
    """Of the rules by which all of its files were last prepared. 0 if they have yet to be."""


class RecallAnswer(Table, table=True):
    """The lines that one message, or one shared part, wrote in a file, with what is worth saying of them.

    The hook tells this to an agent that reads the file. It is all derived, and goes with what it quotes.
    """

    __tablename__ = "recall_answers"
    __table_args__ = (Index("answers_by_file", "repository_key", "path"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = _parent_key("repositories.key")
    path: str
    conversation_key: int | None = _parent_key("conversations.key", index=True)
    message_number: int
    part_key: int | None = _parent_key("shared_parts.key", index=True)
    time: int
    checksums: list[str] = _json_field()
    quotes: list[dict[str, object]] = _json_field()
    """There may be none. The row then saves looking for them again."""


# The reasons that people have shared through git


class SharedNote(Table, table=True):
    """What one writer says of one commit, which this clone may not have.

    It is a copy of a git note. It goes, with its parts and their quotes, when the note does.
    """

    __tablename__ = "shared_notes"
    __table_args__ = (UniqueConstraint("repository_key", "ref", "commit_hash"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = _parent_key("repositories.key")
    ref: str
    commit_hash: str
    blob: str
    shared_by: str
    problem: str | None
    """Why it was skipped."""


class SharedPart(Table, table=True):
    """Some lines of one file that one conversation wrote, as a shared note tells of them."""

    __tablename__ = "shared_parts"

    key: int = Field(default=None, primary_key=True)
    note_key: int = _parent_key("shared_notes.key", index=True)
    conversation_id: str = Field(index=True)
    agent: str
    path: str = Field(index=True)
    time: int = Field(index=True)
    checksums: list[str] = _json_field()
    is_moved: bool
    """The conversation only moved or indented them."""


class SharedQuote(Table, table=True):
    """One quote of a shared part. They are in order, best first. Triggers keep `shared_search` in step."""

    __tablename__ = "shared_quotes"

    key: int = Field(default=None, primary_key=True)
    part_key: int = _parent_key("shared_parts.key", index=True)
    speaker: str
    message_number: int
    text: str
    extra_terms: str | None


class Withheld(Table, table=True):
    """Something that the user dropped from a push or retracted. It is not offered again."""

    __tablename__ = "withheld"
    __table_args__ = _WITHOUT_ROWID

    name: str = Field(primary_key=True)
    """A conversation's id, a commit's hash, a quote's label, or the digest of some words of a sentence."""
    conversation_id: str | None = Field(default=None, index=True)
    """The conversation that it was taken from, if that is known."""
    is_withheld: bool = _with_default(1)
    """False once the user has published it after all. The row stays, so that no older one is imported."""
    chosen_at: int = _with_default(0)


class OwnIdentity(Table, table=True):
    """A `Name <address>` that the user has notes under. Each address has its own ref on a remote."""

    __tablename__ = "own_identities"
    __table_args__ = _WITHOUT_ROWID

    identity: str = Field(primary_key=True)
