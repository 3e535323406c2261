"""The conversations and the commits that a file has been in."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.store.answers.links import FileCommit, FileConversation
from cursor_chat_history.store.commits.describing import commit_row
from cursor_chat_history.store.commits.rewrites import IS_SUPERSEDED
from cursor_chat_history.store.conversations.describing import conversation_row
from cursor_chat_history.store.conversations.finding import conversation_named
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, under
from cursor_chat_history.store.links.file_names import FileMatch, is_in_repository
from cursor_chat_history.store.search.request import Scope


class Involvement(NamedTuple):
    """What one conversation had to do with a file."""

    conversation_id: str
    is_direct: bool = True
    edited: bool = True
    key: int = 0


class _Changing(NamedTuple):
    key: int
    is_direct: bool


def file_involvements(store: Database, match: FileMatch, also: Collection[int] = ()) -> list[Involvement]:
    """`also` are the keys of conversations that wrote some of its lines, perhaps under another name."""
    with read(store) as reading:
        return involvements(reading, match, also)


def involvements(reading: Reading, match: FileMatch, also: Collection[int] = ()) -> list[Involvement]:
    """List those that worked with the file, or are linked by hand to a commit for it, the closest first."""
    return reading.rows(
        Involvement,
        """SELECT conversation_id, max(is_direct) AS is_direct, max(edited) AS edited, key
        FROM (
            SELECT conversation_key, file_key IN :direct AS is_direct, kind IN ('edited', 'shell') AS edited
            FROM conversation_files
            WHERE file_key IN :files AND kind != 'workspace'
            UNION ALL
            SELECT value, 1, 1 FROM :also
            UNION ALL
            SELECT conversation_key, 1, 1
            FROM commit_files
            CROSS JOIN links USING (commit_key)
            CROSS JOIN link_files ON link_key = links.key AND link_files.path = commit_files.path
            WHERE commit_files.path IN :paths AND links.repository_key IS NULL AND :is_held)
        CROSS JOIN conversations ON key = conversation_key
        GROUP BY conversation_key
        ORDER BY max(is_direct) DESC, max(edited) DESC, updated_at DESC, key""",
        direct=[key for key, is_direct in match.files.items() if is_direct],
        files=list(match.files),
        also=list(also),
        paths=list(match.paths),
        is_held=is_in_repository(match),
    )


def file_conversation(store: Database, involvement: Involvement) -> FileConversation:
    with read(store) as reading:
        return FileConversation(
            conversation=conversation_row(reading, conversation_named(reading, involvement.conversation_id)),
            relevance="direct" if involvement.is_direct else "indirect",
            edited=involvement.edited,
        )


def file_commits(
    store: Database, match: FileMatch, limit: int | None, scope: Scope | None
) -> list[FileCommit]:
    """List the latest commits that changed the file, leaving out those that others have replaced."""
    with read(store) as reading:
        changing = reading.rows(
            _Changing,
            """SELECT key, max(path IN :direct) AS is_direct
            FROM commit_files
            CROSS JOIN commits ON key = commit_key
            WHERE path IN :paths AND :is_held AND :is_in_scope
            GROUP BY key
            ORDER BY authored_at DESC, commit_hash""",
            direct=[path for path, is_direct in match.paths.items() if is_direct],
            paths=list(match.paths),
            is_held=is_in_repository(match),
            is_in_scope=_is_commit_of(scope) if scope else Sql("1"),
        )
        is_replaced = f"SELECT 1 FROM commits WHERE key = :key AND {IS_SUPERSEDED}"
        standing = (commit for commit in changing if not reading.exists(is_replaced, key=commit.key))
        return [_file_commit(reading, commit) for commit in islice(standing, limit)]


def file_commit(store: Database, commit_key: int) -> FileCommit:
    with read(store) as reading:
        return _file_commit(reading, _Changing(commit_key, is_direct=True), with_body=True)


def _is_commit_of(scope: Scope) -> Sql:
    return Sql(
        """EXISTS (
            SELECT 1
            FROM repository_commits
            CROSS JOIN repositories ON repositories.key = repository_key
            WHERE commit_key = commits.key AND (git_dir = :git_dir OR :is_inside))""",
        git_dir=scope.git_dir,
        is_inside=under("top", scope.folder),
    )


def _file_commit(reading: Reading, commit: _Changing, *, with_body: bool = False) -> FileCommit:
    linked = reading.column(
        str,
        """SELECT conversation_id
        FROM links
        JOIN conversations ON conversations.key = conversation_key
        WHERE commit_key = :key
        ORDER BY confidence DESC, conversation_id""",
        key=commit.key,
    )
    return FileCommit(
        commit=commit_row(reading, commit.key, with_body=with_body),
        relevance="direct" if commit.is_direct else "indirect",
        conversation_ids=linked,
    )
