"""Files and folders that are in no repository yet, or whose place in one is in doubt."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.sql import under


class CommitFolder(NamedTuple):
    folder: str
    repository_key: int
    """Of a repository that has the commit."""


def unplaced_files(store: Database, limit: int = -1) -> dict[int, str]:
    """Give the key and location of each file whose repository has not been looked for."""
    with read(store) as reading:
        query = "SELECT key, location FROM files WHERE NOT placed LIMIT :limit"
        return reading.mapping(int, str, query, limit=limit)


def files_under(store: Database, folder: str) -> dict[int, str]:
    with read(store) as reading:
        query = "SELECT key, location FROM files WHERE :is_inside"
        return reading.mapping(int, str, query, is_inside=under("location", folder))


def is_folder_of_checkout(store: Database, folder: str, repository_key: int) -> bool:
    """Tell whether the repository has committed a file of the folder, under a path that names the folder."""
    with read(store) as reading:
        return reading.exists(
            """SELECT 1
            FROM files
            WHERE :is_inside AND repository_key = :repository AND length(checkout) < length(:folder)
            AND EXISTS (SELECT 1 FROM commit_files WHERE path = files.path)""",
            is_inside=under("location", folder),
            repository=repository_key,
            folder=folder,
        )


def workspaces_in_no_repository(store: Database) -> list[str]:
    with read(store) as reading:
        return reading.column(
            str,
            """SELECT DISTINCT workspace_root
            FROM conversations
            WHERE repository_key IS NULL AND workspace_root NOT NULL""",
        )


def never_committed_files(store: Database, gone_repositories: Collection[int], since: int) -> list[str]:
    """List files edited since then that no living repository has committed under the path we have."""
    with read(store) as reading:
        return reading.column(
            str,
            """SELECT location
            FROM files
            WHERE key IN (
                SELECT file_key
                FROM conversations
                CROSS JOIN conversation_files ON conversation_key = conversations.key
                WHERE updated_at >= :since AND kind = 'edited')
            AND (repository_key IS NULL
                OR repository_key IN :gone
                OR NOT EXISTS (SELECT 1 FROM commit_files WHERE path = files.path))""",
            gone=gone_repositories,
            since=since,
        )


def unplaced_commit_folders(
    store: Database, gone_repositories: Collection[int], since: int
) -> list[CommitFolder]:
    """List folders in no living repository where a conversation made a commit that we have."""
    with read(store) as reading:
        return reading.rows(
            CommitFolder,
            """SELECT DISTINCT location AS folder, holder.repository_key
            FROM commit_claims
            CROSS JOIN files ON files.key = folder_key
            CROSS JOIN commits ON commit_hash BETWEEN hash AND hash || 'g'
            CROSS JOIN repository_commits AS holder ON commit_key = commits.key
            WHERE ended_at >= :since AND (files.repository_key IS NULL OR files.repository_key IN :gone)
            ORDER BY folder, holder.repository_key""",
            gone=gone_repositories,
            since=since,
        )
