"""Which stored files a name means: the file in every worktree, under every name that it has had."""

# MERGED store.links.file_names: Which stored files a name means: the file in every worktree, under every name that it has had.
# MERGED store.links.file_history: The conversations and the commits that a file has been in.

import posixpath
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.word_index import check_size
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, contains, ends_with, read, under


class FileName(NamedTuple):
    """A file, as a caller who can see the disk describes it."""

    location: str
    """Absolute, as best it can be told."""
    given: str
    git_dir: str | None = None
    path: str | None = None
    """Relative to the top of its repository."""
    exists: bool = False


@dataclass(frozen=True)
class FileMatch:
    """The keys and the paths of files, each with whether it is the very one that was named.

    The others are inside the folder that was named, or merely end with the name.
    """

    files: dict[int, bool]
    paths: dict[str, bool]
    repository_key: int | None


class _Found(NamedTuple):
    key: int
    path: str | None
    is_direct: bool


def match_file(store: Database, name: FileName) -> FileMatch:
    with read(store) as transaction:
        return files_meant(transaction, name)


def files_meant(transaction: ReadTransaction, name: FileName) -> FileMatch:
    check_size([name.given])
    repository = transaction.value(
        int, "SELECT key FROM repositories WHERE git_dir = :git_dir", git_dir=name.git_dir
    )
    paths = _former_names(transaction, repository, name.path) if repository and name.path else []
    found = transaction.rows(
        _Found,
        """SELECT key, path, 0 AS is_direct FROM files WHERE :is_inside
        UNION ALL
        SELECT key, path, 1 FROM files
        WHERE location = :location OR (+repository_key = :repository AND path IN :paths)""",
        is_inside=under("location", name.location),
        location=name.location,
        repository=repository,
        paths=paths,
    )
    exact = FileMatch({file.key: file.is_direct for file in found}, dict.fromkeys(paths, True), repository)
    if name.exists or found or name.given == name.location:
        return exact
    query = "SELECT 1 FROM commit_files WHERE path IN :paths AND :is_held"
    if transaction.exists(query, paths=paths, is_held=is_in_repository(exact)):
        return exact
    return _by_ending(transaction, name.given)


def is_in_repository(match: FileMatch) -> Sql:
    """Make the condition on `commit_files`."""
    if match.repository_key is None:
        return Sql("1")
    return Sql(
        """EXISTS (
            SELECT 1 FROM repository_commits AS held
            WHERE held.commit_key = commit_files.commit_key AND held.repository_key = :repository)""",
        repository=match.repository_key,
    )


def _former_names(transaction: ReadTransaction, repository_key: int, path: str) -> list[str]:
    return transaction.column(
        str,
        """WITH RECURSIVE named (name, until) AS (
            VALUES (:path, :now)
            UNION
            SELECT old_path, committed_at
            FROM named
            CROSS JOIN commit_files ON path = name
            CROSS JOIN repository_commits USING (commit_key)
            WHERE repository_key = :repository AND old_path NOT NULL AND committed_at <= until)
        SELECT DISTINCT name FROM named""",
        path=path,
        now=END_OF_TIME_MS,
        repository=repository_key,
    )


def _by_ending(transaction: ReadTransaction, given: str) -> FileMatch:
    """A relative name that the current project does not have is looked for in all of them."""
    given = posixpath.normpath(given)
    found = transaction.rows(
        _Found,
        """SELECT key, path, path IS :given OR EXISTS (
            SELECT 1 FROM conversations
            WHERE workspace_root = substr(location, 1, length(location) - length(:given) - 1)
        ) AS is_direct
        FROM files
        WHERE name = :name AND :ends_so""",
        given=given,
        name=posixpath.basename(given),
        ends_so=ends_with("location", f"/{given}"),
    )
    if not found:
        query = "SELECT key, path, 0 AS is_direct FROM files WHERE :is_inside"
        found = transaction.rows(_Found, query, is_inside=contains("location", f"/{given}/"))
    paths = {file.path: False for file in found if file.path} | {given: True}
    return FileMatch({file.key: file.is_direct for file in found}, paths, None)


class Involvement(NamedTuple):
    """What one conversation had to do with a file."""

    conversation_id: str
    is_direct: bool = True
    edited: bool = True
    key: int = 0


def involvements(
    transaction: ReadTransaction, match: FileMatch, also: Collection[int] = ()
) -> list[Involvement]:
    """List those that worked with the file, or are linked by hand to a commit for it, the closest first."""
    return transaction.rows(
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
