"""Turning the index of meanings on and off, and adding to it."""

from collections.abc import Sequence

from sqlmodel import delete

from cursor_chat_history.store.changes.log import Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables import meanings as tables
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.meanings.finding import TO_EMBED, MeaningSettings
from cursor_chat_history.store.meanings.passages import Passages


def choose_model(store: Database, settings: MeaningSettings | None) -> None:
    """None turns it off. The vectors stay only if they are the same model's."""
    with write(store) as writing:
        stamp_before = writing.value(str, "SELECT model_stamp FROM meaning_settings")
        writing.run(delete(tables.MeaningSettings))
        if settings:
            writing.add(tables.MeaningSettings, **settings._asdict())
        if settings is None or settings.model_stamp != stamp_before:
            start_afresh(writing)


def start_afresh(writing: Writing) -> None:
    """Drop every vector. While the index is on, all conversations are then due, the newest first."""
    writing.run(delete(tables.Meaning))
    query = (
        "SELECT key FROM conversations WHERE EXISTS (SELECT 1 FROM meaning_settings) ORDER BY updated_at DESC"
    )
    log_changes(writing, [Change(TO_EMBED, key) for key in writing.column(int, query)])


def save_vectors(store: Database, model_stamp: str, embedded: Sequence[tuple[Passages, bytes]]) -> bool:
    """Returns False if that is no longer the model. What was forgotten meanwhile is left out."""
    with write(store) as writing:
        if writing.value(str, "SELECT model_stamp FROM meaning_settings") != model_stamp:
            return False
        standing = writing.mapping(
            int,
            str,
            "SELECT key, conversation_id FROM conversations WHERE key IN :keys",
            keys={passages.conversation_key for passages, _ in embedded},
        )
        rows = [
            {
                "conversation_key": passages.conversation_key,
                "message_id": passages.message_id,
                "checksum": passages.checksum,
                "vectors": vectors,
            }
            for passages, vectors in embedded
            if standing.get(passages.conversation_key) == passages.conversation_id
        ]
        writing.add_all(tables.Meaning, rows, "REPLACE")
    return True
