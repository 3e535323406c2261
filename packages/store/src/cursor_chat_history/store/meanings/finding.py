"""Reading the index of meanings."""

from collections.abc import Iterator
from typing import NamedTuple

from cursor_chat_history.store.changes.log import CONVERSATION, Consumer
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import columns_of, read

TO_EMBED = "conversation to embed"
EMBEDDING = Consumer("embedding", [CONVERSATION, TO_EMBED])


class MeaningSettings(NamedTuple):
    model_folder: str
    model_stamp: str


class StoredVectors(NamedTuple):
    key: int
    conversation_key: int
    message_id: int
    vectors: bytes


def meaning_settings(store: Database) -> MeaningSettings | None:
    """None while searching by meaning is off."""
    with read(store) as reading:
        return reading.row(MeaningSettings, "SELECT model_folder, model_stamp FROM meaning_settings")


def vectors_after(store: Database, key: int) -> Iterator[StoredVectors]:
    query = f"SELECT {columns_of(StoredVectors, 'meanings')} FROM meanings WHERE key > :key ORDER BY key"
    with read(store) as reading:
        yield from reading.each(StoredVectors, query, key=key)


def meaning_count(store: Database) -> int:
    with read(store) as reading:
        return reading.count("SELECT count(*) FROM meanings")


def meaning_keys(store: Database) -> list[int]:
    with read(store) as reading:
        return reading.column(int, "SELECT key FROM meanings")
