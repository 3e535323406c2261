"""Which message wrote which lines of a commit, as linking decided it."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.sql import Sql


class LinkedLines(NamedTuple):
    conversation_key: int
    conversation_id: str
    commit_hash: str
    committed_at: int
    path: str
    message_number: int
    """0 for edits that only a hook told of."""
    edited_at: int
    checksums: list[str]


def lines_of_commit(store: Database, commit_hash: str, path: str | None = None) -> list[LinkedLines]:
    """List the lines of one of a commit's files, or of all."""
    return _linked_lines(
        store,
        Sql(
            """links.key IN (
                SELECT own.key FROM commits JOIN links AS own ON own.commit_key = commits.key
                WHERE commit_hash = :hash)
            AND coalesce(+path = :path, 1)""",
            hash=commit_hash,
            path=path,
        ),
    )


def lines_of_files(
    store: Database, repository_key: int, paths: Collection[str], edited_before: int | None = None
) -> list[LinkedLines]:
    """List the lines of these files in all of a repository's commits, oldest first."""
    condition = Sql(
        """path IN :paths AND coalesce(edited_at < :before, 1) AND EXISTS (
            SELECT 1 FROM repository_commits AS held
            WHERE held.commit_key = links.commit_key AND held.repository_key = :repository)""",
        paths=paths,
        before=edited_before,
        repository=repository_key,
    )
    return _linked_lines(store, condition)


def _linked_lines(store: Database, condition: Sql) -> list[LinkedLines]:
    with read(store) as reading:
        return reading.rows(
            LinkedLines,
            """SELECT conversation_key, conversation_id, commit_hash, committed_at,
                path, message_number, edited_at, checksums
            FROM link_lines
            JOIN links ON links.key = link_key
            JOIN conversations ON conversations.key = conversation_key
            JOIN commits ON commits.key = commit_key
            WHERE :condition
            ORDER BY committed_at, edited_at, message_number""",
            condition=condition,
        )
