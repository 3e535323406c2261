"""Which files conversations wrote, and which of those writings were committed."""

from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.sql import Sql, under
from cursor_chat_history.store.text.secrets.files import is_secret_file


class CommittedLines(NamedTuple):
    commit_hash: str
    path: str
    checksums: list[str]


class _Renaming(NamedTuple):
    old_path: str
    path: str


def written_paths(store: Database, git_dir: str) -> set[str]:
    """Name the files that were edited in any of a repository's checkouts, other than files of secrets."""
    is_inside = Sql("repository_key = (SELECT key FROM repositories WHERE git_dir = :dir)", dir=git_dir)
    return _written(store, "path", is_inside)


def written_under(store: Database, folder: str) -> set[str]:
    """Do the same for a folder that is in no repository. The names are relative to it."""
    locations = _written(store, "location", under("location", folder))
    return {location.removeprefix(f"{folder}/") for location in locations - {folder}}


def linked_paths(store: Database, git_dir: str) -> set[str]:
    """Name the files that some link is about, and what commits have since renamed them to."""
    held = """FROM repositories
        CROSS JOIN repository_commits AS held ON held.repository_key = repositories.key"""
    with read(store) as reading:
        linked = reading.column(
            str,
            f"""SELECT DISTINCT path
            {held}
            CROSS JOIN links USING (commit_key)
            CROSS JOIN link_files ON link_key = links.key
            WHERE git_dir = :git_dir""",
            git_dir=git_dir,
        )
        renamings = reading.rows(
            _Renaming,
            f"""SELECT old_path, path
            {held}
            CROSS JOIN commit_files USING (commit_key)
            WHERE git_dir = :git_dir AND old_path NOT NULL
            ORDER BY committed_at""",
            git_dir=git_dir,
        )
    paths = set(linked)
    for renaming in renamings:
        if renaming.old_path in paths:
            paths.add(renaming.path)
    return paths


def committed_lines_of(store: Database, conversation_key: int) -> list[CommittedLines]:
    """List the lines that linking credited to a conversation, oldest commit first."""
    with read(store) as reading:
        return reading.rows(
            CommittedLines,
            """SELECT commit_hash, path, checksums
            FROM links
            CROSS JOIN link_lines ON link_key = links.key
            CROSS JOIN commits ON commits.key = commit_key
            WHERE conversation_key = :key
            ORDER BY committed_at""",
            key=conversation_key,
        )


def _written(store: Database, column: str, is_inside: Sql) -> set[str]:
    with read(store) as reading:
        names = reading.column(
            str,
            f"""SELECT {column}
            FROM files
            WHERE :is_inside AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key)""",
            is_inside=is_inside,
        )
    return {name for name in names if name and not is_secret_file(name)}
