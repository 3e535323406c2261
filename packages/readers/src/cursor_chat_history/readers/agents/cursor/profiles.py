"""What all the chats of one Cursor profile share, and what is too slow to look up for each of them."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import places, wire
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.formats.editor_windows import window_folders
from cursor_chat_history.readers.formats.files import children, fingerprint
from cursor_chat_history.readers.formats.fitting import fit_each
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import database_files, read_only

_PANE_PREFIX = "workbench.panel.aichat.view."
_CACHED_PROFILES = 4
_CACHED_WINDOWS = 2000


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


def folders_of_window_with(profile: Profile, composer_id: str) -> list[str]:
    """The folders of the window that a chat was open in."""
    return next((folders for chats, folders in _windows(profile) if composer_id in chats), [])


@lru_cache(maxsize=_CACHED_PROFILES)
def _windows(profile: Profile) -> list[tuple[frozenset[str], list[str]]]:
    """The chats and the folders of every window."""
    windows = []
    for window in sorted((entry.path for entry in children(profile.window_storage, Report())), reverse=True):
        folders = window_folders(Path(window))
        if folders:
            path = Path(window, "state.vscdb")
            # The reader of chat tabs opens the same file, and reports any trouble.
            with suppress(sqlite3.Error):
                windows.append((_chats_in_window(path, fingerprint(database_files(path, Report()))), folders))
    return windows


@lru_cache(maxsize=_CACHED_WINDOWS)
def _chats_in_window(path: Path, _state: str) -> frozenset[str]:
    """A server keeps the answer until the state of the window's files changes."""
    with read_only(path) as connection:
        database = Database(connection)
        listed = database.item("composer.composerData", wire.ComposerIds)
        panes = database.items("workbench.panel.composerChatViewPane")
    return frozenset(
        [
            *(composer.composer_id for composer in listed.all_composers),
            *listed.selected_composer_ids,
            *(key.removeprefix(_PANE_PREFIX) for pane in panes for key in pane),
        ]
    )
