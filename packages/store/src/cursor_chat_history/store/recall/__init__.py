"""The answers that sync prepares for the recall hook, and where that is on."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.recall.answer import Author, PreparedAnswer, Quote
    from cursor_chat_history.store.recall.backlog import (
        edited_since,
        every_written_path,
        paths_of_commits,
        prepared_quotes,
        unprepared_shared_paths,
    )
    from cursor_chat_history.store.recall.recording import note_prepared, save_answers, switch_recall
    from cursor_chat_history.store.recall.settings import RecallSettings, recall_settings
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Author",
    "PreparedAnswer",
    "Quote",
    "RecallSettings",
    "edited_since",
    "every_written_path",
    "note_prepared",
    "paths_of_commits",
    "prepared_quotes",
    "recall_settings",
    "save_answers",
    "switch_recall",
    "unprepared_shared_paths",
]
