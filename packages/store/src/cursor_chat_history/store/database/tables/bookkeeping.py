"""What has been read, what has changed, and what is kept out."""

from sqlalchemy import Index
from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import (
    CLUSTERED,
    Table,
    json_field,
    starts_at,
)


class Source(Table, table=True):
    __tablename__ = "sources"

    name: str = Field(primary_key=True)
    stamp: str
    read_at: int
    problems: list[str] = json_field()
    skipped: dict[str, int] = json_field()
    bookmark: str | None = None
    glancing_since: int | None = None


class SourceEntry(Table, table=True):
    __tablename__ = "source_entries"
    __table_args__ = CLUSTERED

    source: str = Field(primary_key=True)
    conversation_id: str = Field(primary_key=True, index=True)
    fingerprint: str
    message_count: int
    skipped: dict[str, int] = json_field()
    read_at: int
    resume_point: str | None = None


class Change(Table, table=True):
    """The change log. A position is never used twice, even after its row has been trimmed."""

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


class ConsumerPosition(Table, table=True):
    """The last change that a consumer of the log has dealt with."""

    __tablename__ = "consumers"
    __table_args__ = CLUSTERED

    name: str = Field(primary_key=True)
    position: int


class RuleVersion(Table, table=True):
    __tablename__ = "rule_versions"
    __table_args__ = CLUSTERED

    name: str = Field(primary_key=True)
    version: int


class Exclusion(Table, table=True):
    """What the user asked us not to keep: a `conversation` by its id, or a `project` by its folder."""

    __tablename__ = "exclusions"

    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class LiftedExclusion(Table, table=True):
    """An exclusion that the user has ended. Importing a store that still has it does not bring it back."""

    __tablename__ = "lifted_exclusions"
    __table_args__ = CLUSTERED

    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)


class KeptOut(Table, table=True):
    """A conversation that was in an excluded project. It stays out when its paths no longer show that."""

    __tablename__ = "kept_out"
    __table_args__ = CLUSTERED

    conversation_id: str = Field(primary_key=True)
    project: str = Field(primary_key=True)


class Leftover(Table, table=True):
    """Text was taken out of this conversation, and may still be in free pages or in our other files."""

    __tablename__ = "leftovers"
    __table_args__ = CLUSTERED

    conversation_id: str = Field(primary_key=True)
    in_free_pages: bool = starts_at(1)
