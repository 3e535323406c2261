"""What each turn did, and where that is published."""

from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import (
    CLUSTERED,
    Table,
    json_field,
    part_of,
    starts_at,
)


class Observation(Table, table=True):
    __tablename__ = "observations"

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = part_of("conversations.key", index=True)
    time: int
    local_time: str
    """`YYYY-MM-DD HH:MM` where the user was, so that it does not change when they travel."""
    type: str
    title: str
    message_id: int | None = None
    """Its last message. None when only hooks have told of the turn."""


class ObservationFile(Table, table=True):
    __tablename__ = "observation_files"
    __table_args__ = CLUSTERED

    observation_key: int = part_of("observations.key", primary_key=True)
    file_key: int = Field(foreign_key="files.key", primary_key=True, index=True)
    modified: bool


class PublishingSettings(Table, table=True):
    """Whether and how a repository's observations are published in its folders."""

    __tablename__ = "publishing_settings"

    repository_key: int = part_of("repositories.key", primary_key=True)
    enabled: bool | None = None
    """None until the user has said either way."""
    file_name: str
    excludes: list[str] = json_field()
    since: int = Field(nullable=True)
    """When publishing began here."""
    whole_history: bool = starts_at(0)
    """Edits from before then are published too."""


class RetiredObservation(Table, table=True):
    """One that is gone, and is withdrawn from any file where it turns up."""

    __tablename__ = "retired_observations"
    __table_args__ = CLUSTERED

    digest: str = Field(primary_key=True)


class StaleFolder(Table, table=True):
    """A folder whose published observations are behind. It stays here until the write succeeds."""

    __tablename__ = "stale_folders"
    __table_args__ = CLUSTERED

    repository_key: int = part_of("repositories.key", primary_key=True)
    checkout: str = Field(primary_key=True)
    folder: str = Field(primary_key=True)
    need: int
