"""Which stored files a name means, and the conversations that worked with them.

A name means the file in every worktree, under every name that it has had.
"""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.repositories import repository_key_of
from cursor_chat_history.store.read.word_index import check_size
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, contains, ends_with, read, under


class FileName(NamedTuple):
    """A file, as a caller who can see the disk describes it."""

    location: str
    """Its absolute path, as best that can be told."""
    given: str
    """The name as it was typed."""
    git_dir: str | None = None
    path: str | None = None
    """Its path from the top of its repository."""
    exists: bool = False


@dataclass(frozen=True)
class FileMatch:
    """The keys and the paths of files, each with whether it is the very one that was named.

    The others are inside the folder that was named, or merely end with the name.
    """

    files: dict[int, bool]
    paths: dict[str, bool]
    repository_key: int | None


class Involvement(NamedTuple):
    """What one conversation had to do with a file."""

    conversation_id: str
    is_direct: bool = True
    edited: bool = True
    key: int = 0


class _MatchedFile(NamedTuple):
    key: int
    path: str | None
    is_direct: bool


def match_file(store: Database, name: FileName) -> FileMatch:
    """Do as `resolve_file` does, in a transaction of its own."""
    with read(store) as transaction:
        return resolve_file(transaction, name)


def resolve_file(transaction: ReadTransaction, name: FileName) -> FileMatch:
    """Find the stored files that a name means: the file itself, those inside it, or those that end so."""
    check_size([name.given])
    repository = repository_key_of(transaction, name.git_dir)
    paths = _former_names(transaction, repository, name.path) if repository and name.path else []
    found = transaction.rows(
        _MatchedFile,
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
    query = "SELECT 1 FROM commit_files WHERE path IN :paths AND :in_repository"
    if transaction.exists(query, paths=paths, in_repository=is_in_repository(exact)):
        return exact
    return _match_by_ending(transaction, name.given)


def involvements(
    transaction: ReadTransaction, match: FileMatch, also: Collection[int] = ()
) -> list[Involvement]:
    """List the conversations that worked with the file, the closest first.

    Those that are linked by hand to a commit for it count too, as do those whose keys are in `also`.
    """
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
            WHERE commit_files.path IN :paths AND links.repository_key IS NULL AND :in_repository)
        CROSS JOIN conversations ON key = conversation_key
        GROUP BY conversation_key
        ORDER BY max(is_direct) DESC, max(edited) DESC, updated_at DESC, key""",
        direct=[key for key, is_direct in match.files.items() if is_direct],
        files=list(match.files),
        also=list(also),
        paths=list(match.paths),
        in_repository=is_in_repository(match),
    )


def is_in_repository(match: FileMatch) -> Sql:
    """Make the condition on `commit_files` that the commit is in the matched file's repository, if any."""
    if match.repository_key is None:
        return Sql("1")
    return Sql(
        """EXISTS (
            SELECT 1 FROM repository_commits AS member
            WHERE member.commit_key = commit_files.commit_key AND member.repository_key = :repository)""",
        repository=match.repository_key,
    )


def _former_names(transaction: ReadTransaction, repository_key: int, path: str) -> list[str]:
    """List a path and those that the file had before, following its renames back in time."""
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


def _match_by_ending(transaction: ReadTransaction, given: str) -> FileMatch:
    """Look in every project for a relative name that the current one does not have."""
    given = posixpath.normpath(given)
    found = transaction.rows(
        _MatchedFile,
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
        found = transaction.rows(_MatchedFile, query, is_inside=contains("location", f"/{given}/"))
    paths = {file.path: False for file in found if file.path} | {given: True}
    return FileMatch({file.key: file.is_direct for file in found}, paths, None)
