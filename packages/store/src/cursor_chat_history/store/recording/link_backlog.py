"""Which commits linking has yet to look at. It is in the store, so a killed sync loses nothing."""

from collections.abc import Iterable

from cursor_chat_history.store.database import AMONG, Transaction, listed

_CLOCK_SLACK_MS = 120_000


def queue_affected_commits(transaction: Transaction, window_ms: int) -> None:
    """Turn changed conversations into the commits whose links they could gain, lose or take from another."""
    transaction.run(
        """UPDATE conversations SET unlinked_since = unlinked_since - ? WHERE unlinked_since NOT NULL
        AND times_inferred AND EXISTS (SELECT 1 FROM edits WHERE conversation_key = conversations.key
        AND undated)""",
        (window_ms,),
    )
    changed = "conversations.unlinked_since NOT NULL"
    spans = transaction.rows(
        f"""SELECT repository, min(since), max(until) FROM (
            SELECT DISTINCT files.repository_key AS repository, unlinked_since AS since, updated_at AS until
            FROM conversations CROSS JOIN files WHERE {changed} AND files.key IN (
                SELECT file_key FROM conversation_files WHERE conversation_key = conversations.key
                UNION SELECT folder_key FROM commit_claims WHERE conversation_key = conversations.key)
        ) WHERE repository NOT NULL GROUP BY repository"""
    )
    for repository_key, since, until in spans:
        transaction.run(
            """UPDATE repository_commits SET unlinked = 1 WHERE repository_key = ? AND committed_at >= ?
            AND (SELECT authored_at FROM commits WHERE key = commit_key) <= ?""",
            (repository_key, since - _CLOCK_SLACK_MS, until + window_ms),
        )
    transaction.run(
        f"""UPDATE repository_commits SET unlinked = 1 WHERE commit_key IN (
            SELECT commit_key FROM conversations CROSS JOIN links ON conversation_key = conversations.key
            CROSS JOIN commits ON commits.key = commit_key WHERE {changed} AND committed_at >= unlinked_since
            UNION SELECT commits.key FROM conversations
            CROSS JOIN commit_claims ON conversation_key = conversations.key
            CROSS JOIN commits ON commit_hash BETWEEN hash AND hash || 'g'
            WHERE {changed} AND ended_at >= unlinked_since)"""
    )
    transaction.run(f"UPDATE conversations SET unlinked_since = NULL WHERE {changed}")


def queued_commits(transaction: Transaction, repository_key: int) -> list[int]:
    return transaction.column(
        """SELECT commit_key FROM repository_commits INDEXED BY commits_to_link
        WHERE repository_key = ? AND unlinked ORDER BY committed_at, commit_key""",
        (repository_key,),
    )


def dequeue(transaction: Transaction, repository_key: int, commit_keys: Iterable[int]) -> None:
    transaction.run(
        f"UPDATE repository_commits SET unlinked = 0 WHERE +repository_key = ? AND commit_key {AMONG}",
        (repository_key, listed(commit_keys)),
    )


def has_backlog(transaction: Transaction) -> bool:
    return bool(
        transaction.value(
            """SELECT EXISTS (SELECT 1 FROM conversations WHERE unlinked_since NOT NULL)
            OR EXISTS (SELECT 1 FROM files WHERE NOT placed)
            OR EXISTS (SELECT 1 FROM repository_commits INDEXED BY commits_to_link WHERE unlinked)"""
        )
    )
