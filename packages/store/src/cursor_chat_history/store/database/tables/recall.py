"""What the hook may tell an agent that reads a file. It is all derived, and goes with what it quotes."""

from sqlalchemy import Index
from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import Table, json_field, part_of


class RecallSettings(Table, table=True):
    """A repository has none until the user has said either way."""

    __tablename__ = "recall_settings"

    repository_key: int = part_of("repositories.key", primary_key=True)
    enabled: bool
    with_shared: bool
    rules_version: int
    """Of the rules by which all of its files were last prepared. 0 if they have yet to be."""


class RecallAnswer(Table, table=True):
    """The lines that one message, or one shared part, wrote in a file, with what is worth saying of them."""

    __tablename__ = "recall_answers"
    __table_args__ = (Index("answers_by_file", "repository_key", "path"),)

    key: int = Field(default=None, primary_key=True)
    repository_key: int = part_of("repositories.key")
    path: str
    conversation_key: int | None = part_of("conversations.key", index=True)
    message_number: int
    part_key: int | None = part_of("shared_parts.key", index=True)
    time: int
    checksums: list[str] = json_field()
    quotes: list[dict[str, object]] = json_field()
    """There may be none. The row then saves looking for them again."""
