"""Which of a repository's files need their answers prepared, and what is prepared already."""

from collections.abc import Collection
from typing import Any, NamedTuple

from cursor_chat_history.store.conversations.turns import IS_PROMPT
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, message_range
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.recall.answer import Author, Quote
from cursor_chat_history.store.sharing.finding import IS_NOT_HELD


class Edited(NamedTuple):
    path: str
    message_number: int


class _Prepared(NamedTuple):
    conversation_key: int | None
    message_number: int
    part_key: int | None
    quotes: list[dict[str, Any]]


def every_written_path(store: Database, repository_key: int) -> set[str]:
    """List the files that any conversation edited, under the names that they have had since too."""
    query = """WITH RECURSIVE written (name) AS (
            SELECT path FROM files
            WHERE repository_key = :repository AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key)
            UNION
            SELECT path FROM link_lines CROSS JOIN links ON links.key = link_key
            CROSS JOIN repository_commits AS held USING (commit_key)
            WHERE held.repository_key = :repository
            UNION
            SELECT path FROM written CROSS JOIN commit_files ON old_path = name
            CROSS JOIN repository_commits USING (commit_key)
            WHERE repository_key = :repository)
        SELECT name FROM written"""
    with read(store) as reading:
        return set(reading.column(str, query, repository=repository_key))


def edited_since(
    store: Database, repository_key: int, conversation_key: int, since: int | None
) -> list[Edited]:
    """List a conversation's edits from the turn of that time on. The rest of its turn may explain an edit."""
    first, last = message_range(conversation_key)
    with read(store) as reading:
        turn_began = reading.count(
            f"""SELECT time FROM messages
            WHERE position BETWEEN :first AND :last AND time <= :since AND {IS_PROMPT}
            ORDER BY position DESC
            LIMIT 1""",
            first=first,
            last=last,
            since=since,
        )
        return reading.rows(
            Edited,
            f"""SELECT DISTINCT path, coalesce(message_id & {LAST_NUMBER}, 0) AS message_number
            FROM edits
            CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND time >= :began AND repository_key = :repository""",
            key=conversation_key,
            began=turn_began,
            repository=repository_key,
        )


def paths_of_commits(store: Database, repository_key: int, commit_keys: Collection[int]) -> set[str]:
    """List those of the commits' files that have written lines now, or had answers under either name."""
    with read(store) as reading:
        paths = reading.column(
            str,
            """SELECT path
            FROM commit_files
            WHERE commit_key IN :commits AND (
                EXISTS (SELECT 1 FROM link_lines WHERE link_lines.path = commit_files.path)
                OR EXISTS (
                    SELECT 1 FROM recall_answers
                    WHERE repository_key = :repository AND path IN (commit_files.path, old_path)))""",
            commits=commit_keys,
            repository=repository_key,
        )
    return set(paths)


def unprepared_shared_paths(store: Database, repository_key: int) -> set[str]:
    query = f"""SELECT path
        FROM shared_notes
        CROSS JOIN shared_parts ON note_key = shared_notes.key
        WHERE repository_key = :repository AND {IS_NOT_HELD}
        AND NOT EXISTS (SELECT 1 FROM recall_answers WHERE part_key = shared_parts.key)"""
    with read(store) as reading:
        return set(reading.column(str, query, repository=repository_key))


def prepared_quotes(store: Database, repository_key: int, path: str) -> dict[Author, list[Quote]]:
    query = """SELECT conversation_key, message_number, part_key, quotes
        FROM recall_answers
        WHERE repository_key = :repository AND path = :path"""
    with read(store) as reading:
        rows = reading.rows(_Prepared, query, repository=repository_key, path=path)
    return {
        Author(row.conversation_key, row.message_number, row.part_key): [
            Quote(**quote) for quote in row.quotes
        ]
        for row in rows
    }
