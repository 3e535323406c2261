"""Keeping an answer to one project."""

from collections.abc import Collection

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, all_of, any_of, under
from cursor_chat_history.store.search.projects import real_folder
from cursor_chat_history.store.search.request import Scope


def in_scope(reading: Reading, scope: Scope) -> Sql:
    """Make the condition on the table `conversations`."""
    repository = reading.value(
        int, "SELECT key FROM repositories WHERE git_dir = :git_dir", git_dir=scope.git_dir
    )
    ways = [Sql("repository_key = :repository", repository=repository), _made_a_commit_of(repository)]
    for folder in sorted({scope.folder, real_folder(scope.folder)}):
        ways += [under("workspace_root", folder), _edited_from_outside(folder, repository)]
    return Sql("coalesce(:is_inside, 0)", is_inside=any_of(ways))


def keys_in_scope(reading: Reading, scope: Scope, keys: Collection[int]) -> set[int]:
    query = "SELECT key FROM conversations WHERE key IN :keys AND :is_inside"
    return set(reading.column(int, query, keys=list(keys), is_inside=in_scope(reading, scope)))


def ids_in_scope(store: Database, scope: Scope, conversation_ids: Collection[str]) -> set[str]:
    with read(store) as reading:
        query = "SELECT conversation_id FROM conversations WHERE conversation_id IN :ids AND :is_inside"
        return set(reading.column(str, query, ids=conversation_ids, is_inside=in_scope(reading, scope)))


def narrowed(reading: Reading, condition: Sql, scope: Scope | None) -> tuple[Sql, int | None]:
    """Give the condition within the scope, and how many conversations meet it outside."""
    if scope is None:
        return condition, None
    is_inside = in_scope(reading, scope)
    query = "SELECT count(*) FROM conversations WHERE :condition AND NOT :is_inside"
    return all_of([condition, is_inside]), reading.count(query, condition=condition, is_inside=is_inside)


def _edited_from_outside(folder: str, repository: int | None) -> Sql:
    """It edited this project from above it, or from no project at all."""
    return Sql(
        """(repository_key IS NULL OR substr(:folder, 1, length(workspace_root) + 1) = workspace_root || '/')
        AND conversations.key IN (
            SELECT conversation_key
            FROM files
            CROSS JOIN conversation_files ON file_key = files.key
            WHERE kind = 'edited' AND (:is_inside OR files.repository_key = :repository))""",
        folder=folder,
        is_inside=under("location", folder),
        repository=repository,
    )


def _made_a_commit_of(repository: int | None) -> Sql:
    """It made a commit of this history in another clone, or the user linked it to one."""
    return Sql(
        """conversations.key IN (
            SELECT conversation_key
            FROM links
            CROSS JOIN repository_commits USING (commit_key)
            CROSS JOIN conversations AS maker ON maker.key = conversation_key
            WHERE +repository_commits.repository_key = :repository
            AND (status = 'manual' OR links.repository_key = maker.repository_key))""",
        repository=repository,
    )
