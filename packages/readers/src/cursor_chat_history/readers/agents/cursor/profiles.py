"""What all the chats of one Cursor profile share, and what is too slow to look up for each of them."""

import os
import sqlite3
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import places, wire
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.formats.editor_windows import window_folders
from cursor_chat_history.readers.formats.files import children
from cursor_chat_history.readers.formats.fitting import fit_each
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import read_only

_PANE_PREFIX = "workbench.panel.aichat.view."
_CACHED_PROFILES = 4


@dataclass(frozen=True)
class Profile:
    """Cursor's main database, as of one listing of its chats.

    It is the key of the caches below. The jobs of one listing carry equal copies, so each process fills a
    cache once, when a chat first needs it. The next listing has another key, and so sees what has changed.
    """

    database: Path
    listing: bytes = field(default_factory=lambda: os.urandom(16))

    @property
    def window_storage(self) -> Path:
        return places.workspace_storage(self.database)


@lru_cache(maxsize=_CACHED_PROFILES)
def listed_headers(profile: Profile) -> dict[str, wire.Header]:
    """Each chat's header, from the single record that held them all before they had a table."""
    with read_only(profile.database) as connection:
        listed = Database(connection).item("composer.composerHeaders", wire.ComposerList)
    return {header.composer_id: header for header in fit_each(listed.all_composers, wire.Header)}


@lru_cache(maxsize=_CACHED_PROFILES)
def window_folders_by_chat(profile: Profile) -> dict[str, list[str]]:
    """The folders of the window that each chat was open in. It opens the database of every window."""
    folders_by_chat: dict[str, list[str]] = {}
    for window in sorted(entry.path for entry in children(profile.window_storage, Report())):
        folders = window_folders(Path(window))
        if folders:
            folders_by_chat |= dict.fromkeys(_chats_in_window(Path(window, "state.vscdb")), folders)
    return folders_by_chat


def _chats_in_window(path: Path) -> list[str]:
    try:
        with read_only(path) as connection:
            database = Database(connection)
            listed = database.item("composer.composerData", wire.ComposerList)
            panes = database.items("workbench.panel.composerChatViewPane")
    except sqlite3.Error:
        return []  # the reader of chat tabs opens the same file, and reports it
    return [
        *(header.composer_id for header in fit_each(listed.all_composers, wire.Header)),
        *listed.selected_composer_ids,
        *(key.removeprefix(_PANE_PREFIX) for pane in panes for key in pane),
    ]
