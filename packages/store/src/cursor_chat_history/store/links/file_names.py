"""Which stored files a name means: the file in every worktree, under every name that it has had."""

import posixpath
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import Sql, contains, ends_with, under
from cursor_chat_history.store.search.terms import check_size
from cursor_chat_history.store.times.instants import END_OF_TIME_MS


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
    with read(store) as reading:
        return files_meant(reading, name)


def files_meant(reading: Reading, name: FileName) -> FileMatch:
    check_size([name.given])
    repository = reading.value(
        int, "SELECT key FROM repositories WHERE git_dir = :git_dir", git_dir=name.git_dir
    )
    paths = _former_names(reading, repository, name.path) if repository and name.path else []
    found = reading.rows(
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
    if reading.exists(query, paths=paths, is_held=is_in_repository(exact)):
        return exact
    return _by_ending(reading, name.given)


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


def later_names(store: Database, repository_key: int, path: str) -> list[str]:
    """List the names that commits have since given a file."""
    with read(store) as reading:
        return reading.column(
            str,
            """WITH RECURSIVE named (name) AS (
                VALUES (:path)
                UNION
                SELECT path
                FROM named
                CROSS JOIN commit_files ON old_path = name
                CROSS JOIN repository_commits USING (commit_key)
                WHERE repository_key = :repository)
            SELECT name FROM named WHERE name != :path""",
            path=path,
            repository=repository_key,
        )


def location_here(store: Database, location: str) -> str | None:
    """Give a file's place in its repository, if it is named by a checkout that is gone or elsewhere."""
    with read(store) as reading:
        return reading.value(
            str,
            """SELECT top || substr(:location, length(checkout) + 1)
            FROM files
            CROSS JOIN repositories ON repositories.key = repository_key
            WHERE location IN :around AND substr(:location || '/', 1, length(checkout) + 1) = checkout || '/'
            ORDER BY length(checkout) DESC""",
            location=location,
            around=[location, *map(str, PurePosixPath(location).parents)],
        )


def _former_names(reading: Reading, repository_key: int, path: str) -> list[str]:
    return reading.column(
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


def _by_ending(reading: Reading, given: str) -> FileMatch:
    """A relative name that the current project does not have is looked for in all of them."""
    given = posixpath.normpath(given)
    found = reading.rows(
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
        found = reading.rows(_Found, query, is_inside=contains("location", f"/{given}/"))
    paths = {file.path: False for file in found if file.path} | {given: True}
    return FileMatch({file.key: file.is_direct for file in found}, paths, None)
