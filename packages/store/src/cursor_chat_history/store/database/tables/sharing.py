"""The reasons that people have shared through git. They are copies of notes, and go when the notes do."""

from sqlalchemy import UniqueConstraint
from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import CLUSTERED, Table, json_field, part_of, starts_at


class SharedNote(Table, table=True):
    """What one writer says of one commit, which this clone may not have."""

    __tablename__ = "shared_notes"
    __table_args__ = (UniqueConstraint("repository_key", "ref", "commit_hash"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = part_of("repositories.key")
    ref: str
    commit_hash: str
    blob: str
    shared_by: str
    problem: str | None
    """Why it was skipped."""


class SharedPart(Table, table=True):
    """Some lines of one file that one conversation wrote."""

    __tablename__ = "shared_parts"

    key: int = Field(default=None, primary_key=True)
    note_key: int = part_of("shared_notes.key", index=True)
    conversation_id: str = Field(index=True)
    agent: str
    path: str = Field(index=True)
    time: int = Field(index=True)
    checksums: list[str] = json_field()
    is_moved: bool
    """The conversation only moved or indented them."""


class SharedQuote(Table, table=True):
    """A part's quotes are in order, best first. Triggers keep `shared_search` in step with them."""

    __tablename__ = "shared_quotes"

    key: int = Field(default=None, primary_key=True)
    part_key: int = part_of("shared_parts.key", index=True)
    speaker: str
    message_number: int
    text: str
    extra_terms: str | None


class Withheld(Table, table=True):
    """Something that the user dropped from a push or retracted. It is not offered again."""

    __tablename__ = "withheld"
    __table_args__ = CLUSTERED

    name: str = Field(primary_key=True)
    """A conversation's id, a commit's hash, a quote's label, or the digest of some words of a sentence."""
    conversation_id: str | None = Field(default=None, index=True)
    """The conversation that it was taken from, if that is known."""
    is_withheld: bool = starts_at(1)
    """False once the user has published it after all. The row stays, so that no older one is imported."""
    chosen_at: int = starts_at(0)


class OwnIdentity(Table, table=True):
    """A `Name <address>` that the user has notes under. Each address has its own ref on a remote."""

    __tablename__ = "own_identities"
    __table_args__ = CLUSTERED

    identity: str = Field(primary_key=True)
