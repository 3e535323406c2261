"""Edited files whose place in a repository is in doubt, and what could settle it."""

from collections.abc import Iterable

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.recording.repositories import Placement

_NEVER_COMMITTED = """(files.repository_key IS NULL OR files.repository_key IN (SELECT value
    FROM json_each(:gone))
    OR NOT EXISTS (SELECT 1 FROM commit_files WHERE path = files.path))"""


def stray_files(transaction: Transaction, gone: Iterable[int], since: int) -> list[str]:
    """Files edited since then that no living repository has committed under the path we have for them."""
    return transaction.column(
        f"""SELECT location FROM files WHERE key IN (
            SELECT file_key FROM conversations CROSS JOIN conversation_files
            ON conversation_key = conversations.key
            WHERE updated_at >= :since AND kind = 'edited') AND {_NEVER_COMMITTED}""",
        {"gone": listed(gone), "since": since},
    )


def stray_claims(transaction: Transaction, gone: Iterable[int], since: int) -> list[tuple[str, int]]:
    """Folders where a conversation made a commit, each with a repository that has that commit."""
    return transaction.rows(
        """SELECT DISTINCT location, holder.repository_key FROM commit_claims
        CROSS JOIN files ON files.key = folder_key
        CROSS JOIN commits ON commit_hash BETWEEN hash AND hash || 'g'
        CROSS JOIN repository_commits AS holder ON commit_key = commits.key
        WHERE ended_at >= ? AND (files.repository_key IS NULL OR files.repository_key IN (SELECT value
        FROM json_each(?)))
        ORDER BY 1, 2""",
        (since, listed(gone)),
    )


def commits_changing(
    transaction: Transaction, paths: Iterable[str], since: int
) -> list[tuple[str, int, str, int]]:
    """As (path, repository, hash, time), oldest first."""
    return transaction.rows(
        f"""SELECT path, repository_key, commit_hash, commits.committed_at FROM commit_files
        CROSS JOIN repository_commits USING (commit_key) CROSS JOIN commits ON key = commit_key
        WHERE path {AMONG} AND commits.committed_at >= ? ORDER BY 4, 3, 2""",
        (listed(paths), since),
    )


def placements_under(transaction: Transaction, root: str, repository_key: int) -> list[Placement]:
    rows = transaction.rows(
        """SELECT key, location FROM files WHERE location = ?1 OR (location > ?1 || '/'
        AND location < ?1 || '0')""",
        (root,),
    )
    return [Placement(key, repository_key, root, location[len(root) + 1 :]) for key, location in rows]


def earliest_backlog(transaction: Transaction) -> int | None:
    """The time of the oldest conversation or commit that linking has not seen."""
    earliest: int | None = transaction.value(
        """SELECT min(time) FROM (SELECT created_at AS time FROM conversations WHERE unlinked_since NOT NULL
        UNION ALL SELECT committed_at FROM repository_commits INDEXED BY commits_to_link WHERE unlinked)"""
    )
    return earliest
