"""The index of meanings: which passages go into it, and their vectors. The model is the caller's."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.meanings.finding import (
        EMBEDDING,
        MeaningSettings,
        StoredVectors,
        meaning_count,
        meaning_keys,
        meaning_settings,
        vectors_after,
    )
    from cursor_chat_history.store.meanings.passages import Passages, unindexed_passages
    from cursor_chat_history.store.meanings.recording import choose_model, save_vectors
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "EMBEDDING",
    "MeaningSettings",
    "Passages",
    "StoredVectors",
    "choose_model",
    "meaning_count",
    "meaning_keys",
    "meaning_settings",
    "save_vectors",
    "unindexed_passages",
    "vectors_after",
]
