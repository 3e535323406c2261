"""The index for searching by meaning. It is empty unless the user has turned that on."""

from sqlmodel import Field

from cursor_chat_history.store.database.tables.base import Table, part_of


class MeaningSettings(Table, table=True):
    """There is one row while it is on."""

    __tablename__ = "meaning_settings"

    model_folder: str = Field(primary_key=True)
    model_stamp: str
    """Tells one model from another, whose vectors cannot be compared with its own."""


class Meaning(Table, table=True):
    """One message, or the title as number 0. No key is used twice, so a reader can ask what is new."""

    __tablename__ = "meanings"
    __table_args__ = ({"sqlite_autoincrement": True},)

    key: int = Field(default=None, primary_key=True)
    conversation_key: int = part_of("conversations.key", index=True)
    message_id: int = Field(unique=True)
    checksum: int
    """Of the passages that the vectors were made from."""
    vectors: bytes
    """One for each passage, with a signed byte for each dimension."""
