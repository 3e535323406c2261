"""Searching by meaning, as `History` offers it. Nothing heavy is imported until it is on and is needed."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cursor_chat_history.linker.embeddings.stored import (
    EMBEDDING,
    EmbeddingSettings,
    ModelFiles,
    default_folder,
    download_default,
    embedding_count,
    embedding_settings,
    has_default,
    require_extra,
)
from cursor_chat_history.linker.results import Progress, no_progress
from cursor_chat_history.store import HistoryError, Store
from cursor_chat_history.store.change_log import NotSubscribedError, is_any_subscriber_behind, pending_changes

if TYPE_CHECKING:
    from cursor_chat_history.linker.embeddings.model import LoadedVectors, Model
    from cursor_chat_history.store.search.ranking import Similarity

_SECONDS_BETWEEN_STARTS = 60


class EmbeddingState(NamedTuple):
    """Which model is in use, and how far indexing has come."""

    model_folder: str
    indexed_messages: int
    waiting_conversations: int


class Embeddings:
    """A store's index of embeddings. It keeps the model and the vectors loaded, and threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._model: tuple[EmbeddingSettings, Model] | None = None
        self._vectors: LoadedVectors | None = None
        self._store_file = 0

    def state(self) -> EmbeddingState | None:
        """Tell how far indexing has come. None while it is off."""
        settings = embedding_settings(self._store)
        if settings is None:
            return None
        waiting: set[int] = set()
        with suppress(NotSubscribedError):  # it may be turned off meanwhile
            waiting = {change.key for change in pending_changes(self._store, EMBEDDING)}
        return EmbeddingState(settings.model_folder, embedding_count(self._store), len(waiting))

    def enable(self, folder: Path | None, before_download: Callable[[Path], object]) -> None:
        """Turn it on with the model in a folder. With none, the one in use stays, or else the default."""
        from cursor_chat_history.linker.embeddings.index import choose_model

        require_extra()
        from cursor_chat_history.linker.embeddings.model import Model

        before = embedding_settings(self._store)
        folder = folder or (Path(before.model_folder) if before else default_folder())
        if folder == default_folder() and not has_default():
            before_download(folder)
            download_default()
        model = Model(folder)
        settings = EmbeddingSettings(str(folder.absolute()), ModelFiles.in_folder(folder).stamp())
        choose_model(self._store, settings)
        self._model = settings, model
        self._vectors = None

    def disable(self) -> None:
        """Turn it off, and drop the vectors."""
        from cursor_chat_history.linker.embeddings.index import choose_model

        choose_model(self._store, None)

    def index(self, progress: Progress = no_progress, *, waits: bool = True) -> None:
        """Index what is new. If another process is at it, wait for that, or else leave it all to it."""
        settings = embedding_settings(self._store)
        if settings is None or not is_any_subscriber_behind(self._store, [EMBEDDING]):
            return
        from filelock import Timeout

        with (
            suppress(Timeout, NotSubscribedError),  # it may be turned off meanwhile
            self._store.lock("meaning").acquire(blocking=waits),
            self._store.pinned_to_file(),
        ):
            model = self._loaded(settings)
            from cursor_chat_history.linker.embeddings.index import index_embeddings

            index_embeddings(self._store, model, settings.model_stamp, progress)

    def should_start_indexing(self) -> bool:
        """Tell whether a question should start indexing in the background: at most once a minute."""
        if not (embedding_settings(self._store) and is_any_subscriber_behind(self._store, [EMBEDDING])):
            return False
        marker = Path(f"{self._store.path}.meaning.started")
        with suppress(OSError):
            if not (marker.exists() and 0 <= time.time() - marker.stat().st_mtime < _SECONDS_BETWEEN_STARTS):
                marker.touch(0o600)
                return True
        return False

    def similarities(self, text: str) -> "dict[int, Similarity]":
        """Give each conversation's similarity to a text, by its key.

        It is empty while the index is off. Raises `HistoryError` if the model cannot be used.
        """
        settings = embedding_settings(self._store)
        if settings is None:
            return {}
        with self._lock:
            model = self._loaded(settings)
            from cursor_chat_history.linker.embeddings.model import LoadedVectors

            store_file = self._store.path.stat().st_ino  # another store's keys mean other rows
            if self._vectors is None or store_file != self._store_file:
                self._vectors = LoadedVectors(self._store, model.dimensions)
                self._store_file = store_file
            return self._vectors.similarities(model.vectors([text])[0])

    def _loaded(self, settings: EmbeddingSettings) -> "Model":
        with self._lock:
            if self._model is None or self._model[0] != settings:
                require_extra()
                from cursor_chat_history.linker.embeddings.model import Model

                folder = Path(settings.model_folder)
                if ModelFiles.in_folder(folder).stamp() != settings.model_stamp:
                    raise HistoryError(f"The model in {folder} has changed. Run `meaning enable` again.")
                self._model = settings, Model(folder)
                self._vectors = None
            return self._model[1]
