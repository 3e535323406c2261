"""Commits that were made out of others, by an amend, a rebase, a squash or a cherry-pick."""

from collections.abc import Collection

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read

IS_LOST = "0 IS (SELECT max(reachable) FROM repository_commits WHERE commit_key = commits.key)"
"""A condition on `commits`: no branch leads to it."""

IS_SUPERSEDED = f"""({IS_LOST} AND (
    EXISTS (SELECT 1 FROM rewrites WHERE old_hash = commits.commit_hash)
    OR EXISTS (
        SELECT 1
        FROM links AS own
        JOIN link_files AS own_file ON own_file.link_key = own.key
        JOIN links AS later ON later.conversation_key = own.conversation_key
        JOIN link_files AS file ON file.link_key = later.key AND file.path = own_file.path
        JOIN repository_commits AS squashed ON squashed.commit_key = later.commit_key
        WHERE own.commit_key = commits.key
        AND squashed.reachable
        AND squashed.committed_at >= commits.committed_at)))"""
"""It is lost, and another has taken its place. It still answers to its own hash."""


def former_hashes(store: Database, hashes: Collection[str]) -> dict[str, list[str]]:
    """Give, for each commit, everything that it was made out of, nearest first."""
    with read(store) as reading:
        return {commit_hash: predecessors(reading, commit_hash)[1:] for commit_hash in hashes}


def successors(reading: Reading, commit_hash: str) -> list[str]:
    """List the commit itself, then everything that was made out of it."""
    return _lineage(reading, commit_hash, "old_hash", "new_hash")


def predecessors(reading: Reading, commit_hash: str) -> list[str]:
    """List the commit itself, then everything that it was made out of, nearest first."""
    return _lineage(reading, commit_hash, "new_hash", "old_hash")


def _lineage(reading: Reading, commit_hash: str, near: str, far: str) -> list[str]:
    return reading.column(
        str,
        f"""WITH RECURSIVE line (hash) AS (
            VALUES (:start)
            UNION SELECT {far} FROM rewrites JOIN line ON {near} = hash)
        SELECT hash FROM line""",
        start=commit_hash,
    )
