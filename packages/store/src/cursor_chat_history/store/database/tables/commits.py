"""Repositories, their commits, and the links to conversations."""

from sqlalchemy import Index, UniqueConstraint, text
from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import (
    CLUSTERED,
    Table,
    json_field,
    part_of,
    starts_at,
)


class Repository(Table, table=True):
    __tablename__ = "repositories"

    key: int = Field(default=None, primary_key=True)
    git_dir: str = Field(unique=True)
    """The common directory, which all of a repository's worktrees share."""
    top: str
    followed: bool = starts_at(0)
    """Its commits are recorded: it was worked in, not merely read from."""
    refs_stamp: str | None = None
    tips: list[str] = json_field(default=[])
    """The commits that its refs pointed at when it was last read."""
    recorded_since: int | None = None
    birthmark: str | None = None
    """What tells its git directory from any other, and stays the same when its folder is moved."""
    origin: str | None = None
    """The owner and the name in the address of its main remote, such as `acme/shop`."""


class FormerPlace(Table, table=True):
    """A folder that held a checkout of the repository. Agents' histories still call its files by it."""

    __tablename__ = "former_places"
    __table_args__ = (UniqueConstraint("repository_key", "folder"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = part_of("repositories.key")
    folder: str
    left_at: int


class FormerPlaceUser(Table, table=True):
    """The conversation means the repository when it names that folder, whatever is there now."""

    __tablename__ = "former_place_users"
    __table_args__ = CLUSTERED

    conversation_key: int = part_of("conversations.key", primary_key=True)
    place_key: int = part_of("former_places.key", primary_key=True)


class Commit(Table, table=True):
    __tablename__ = "commits"

    key: int = Field(default=None, primary_key=True)
    commit_hash: str = Field(unique=True)
    repo_path: str
    branch: str | None
    author: str
    parents: list[str] = json_field()
    authored_at: int = Field(index=True)
    committed_at: int
    created_at: int
    message: str


class RepositoryCommit(Table, table=True):
    """Two clones hold the same commit, and each links it to its own conversations."""

    __tablename__ = "repository_commits"
    __table_args__ = (
        Index("commits_by_time", "repository_key", "committed_at"),
        CLUSTERED,
    )

    commit_key: int = part_of("commits.key", primary_key=True)
    repository_key: int = part_of("repositories.key", primary_key=True)
    committed_at: int
    reachable: bool


class CommitFile(Table, table=True):
    __tablename__ = "commit_files"
    __table_args__ = (Index("renamed_files", "old_path", sqlite_where=text("old_path NOT NULL")), CLUSTERED)

    commit_key: int = part_of("commits.key", primary_key=True)
    path: str = Field(primary_key=True, index=True)
    status: str
    """`A`, `M`, `D` or `R`."""
    old_path: str | None


class Rewrite(Table, table=True):
    """An amend, rebase, squash or cherry-pick made `new_hash` out of `old_hash`."""

    __tablename__ = "rewrites"
    __table_args__ = CLUSTERED

    old_hash: str = Field(primary_key=True)
    new_hash: str = Field(primary_key=True, index=True)


class Link(Table, table=True):
    __tablename__ = "links"
    __table_args__ = (UniqueConstraint("conversation_key", "commit_key"),)

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = part_of("conversations.key")
    commit_key: int = part_of("commits.key", index=True)
    repository_key: int | None = Field(default=None, foreign_key="repositories.key")
    """Whose linking made it, and so may take it back. None for a manual or an imported link."""
    status: str
    confidence: float
    evidence: str
    matched_lines: int = starts_at(0)
    total_lines: int = starts_at(0)
    message_numbers: list[int] = json_field(default=[])
    created_at: int


class LinkFile(Table, table=True):
    __tablename__ = "link_files"
    __table_args__ = CLUSTERED

    link_key: int = part_of("links.key", primary_key=True)
    path: str = Field(primary_key=True)


class LinkLines(Table, table=True):
    """The lines of a commit that one message wrote in one file. `why` answers from these."""

    __tablename__ = "link_lines"
    __table_args__ = CLUSTERED

    link_key: int = part_of("links.key", primary_key=True)
    path: str = Field(primary_key=True, index=True)
    """As the commit has it."""
    message_number: int = Field(primary_key=True)
    """0 for edits that only a hook told of."""
    edited_at: int
    checksums: list[str] = json_field()


class Nearby(Table, table=True):
    """A conversation that may explain a commit, with no evidence that it does. It is never a link."""

    __tablename__ = "nearby"
    __table_args__ = CLUSTERED

    commit_key: int = part_of("commits.key", primary_key=True)
    conversation_key: int = part_of("conversations.key", primary_key=True, index=True)
    repository_key: int | None = Field(foreign_key="repositories.key")
    hint: str
    confidence: float
    files: list[str] = json_field()
    message_numbers: list[int] = json_field()
    created_at: int


class LinkRemoval(Table, table=True):
    """The user said that these two do not belong together."""

    __tablename__ = "link_removals"
    __table_args__ = CLUSTERED

    commit_key: int = part_of("commits.key", primary_key=True)
    conversation_key: int = part_of("conversations.key", primary_key=True, index=True)
