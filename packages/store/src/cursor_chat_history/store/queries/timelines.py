"""Observations by folder, and each repository's choice about timelines."""

import posixpath
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.tables import TimelineSettings


class Folder(NamedTuple):
    repository_key: int
    checkout: str
    path: str
    """Relative to the checkout."""


class Activity(NamedTuple):
    local_time: str
    type: str
    title: str


_OBSERVED_FILES = """observations CROSS JOIN observation_files ON observation_key = observations.key
    CROSS JOIN files ON files.key = file_key"""


def settings_of(transaction: Transaction, repository_key: int) -> TimelineSettings:
    return transaction.get(TimelineSettings, repository_key) or TimelineSettings(
        repository_key=repository_key, since=now()
    )


def enabled_folders(transaction: Transaction, observation_keys: Iterable[int]) -> dict[Folder, bool]:
    """Where these observations belong and timelines are on, with whether a file there was modified."""
    return _folders(
        transaction.rows(
            f"""SELECT files.repository_key, checkout, path, modified FROM {_OBSERVED_FILES}
            CROSS JOIN timeline_settings ON timeline_settings.repository_key = files.repository_key
            WHERE observations.key {AMONG} AND enabled AND time >= coalesce(since, 0)""",
            (listed(observation_keys),),
        )
    )


def repository_folders(transaction: Transaction, repository_key: int, checkout: str) -> dict[Folder, bool]:
    """Every folder that has had any activity, in whichever worktree, as a folder of this checkout."""
    query = """SELECT repository_key, ?, path, max(modified) FROM files
        CROSS JOIN observation_files ON file_key = files.key WHERE repository_key = ? GROUP BY path"""
    return _folders(transaction.rows(query, (checkout, repository_key)))


def conversation_folders(transaction: Transaction, conversation_ids: Iterable[str]) -> list[Folder]:
    """Every folder, in every known checkout, whose timeline may show these conversations."""
    rows = transaction.rows(
        f"""SELECT DISTINCT files.repository_key, checkouts.checkout, path, 0 FROM {_OBSERVED_FILES}
        JOIN (SELECT repository_key, checkout FROM files UNION SELECT key, top FROM repositories) AS checkouts
            ON checkouts.repository_key = files.repository_key
        WHERE conversation_key IN (SELECT key FROM conversations WHERE conversation_id {AMONG})""",
        (listed(conversation_ids),),
    )
    return list(_folders(rows))


def recent_activity(
    transaction: Transaction, folder: Folder, since: datetime | None, limit: int
) -> list[Activity]:
    """Of the folder's own files, not its subfolders'. The newest first."""
    rows = transaction.rows(
        """SELECT local_time, type, title FROM observations WHERE time >= :since AND key IN (
            SELECT observation_key FROM files CROSS JOIN observation_files ON file_key = files.key
            WHERE +repository_key = :repository AND path > :folder || '/' AND path < :folder || '0'
            AND instr(substr(path, length(:folder) + 2), '/') = 0)
        ORDER BY time DESC, title LIMIT :limit""",
        {
            "since": to_ms(since) if since else 0,
            "repository": folder.repository_key,
            "folder": folder.path,
            "limit": limit,
        },
    )
    return [Activity(*row) for row in rows]


def _folders(rows: Iterable[tuple[int, str, str, bool]]) -> dict[Folder, bool]:
    folders: dict[Folder, bool] = {}
    for repository_key, checkout, path, modified in rows:
        folder = Folder(repository_key, checkout, posixpath.dirname(path))
        folders[folder] = folders.get(folder, False) or bool(modified)
    return folders
