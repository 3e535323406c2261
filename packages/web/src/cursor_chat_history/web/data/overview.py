"""Where and when conversations were held."""

# MERGED store.overviews.activity: Where and when conversations were held.
# MERGED store.overviews.files: Which files conversations wrote, and which of those writings were committed.
# MERGED store.overviews.labels: The few words that name a conversation where many are shown at once.

from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from cursor_chat_history.store import Filter
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.read.commits import IS_SUPERSEDED
from cursor_chat_history.store.read.filters import passing
from cursor_chat_history.store.redaction.files import is_secret_file
from cursor_chat_history.store.sqlite import Database, Sql, read, under

_MOST_BRANCHES = 200


class Activity(NamedTuple):
    conversations: int
    last_active: datetime | None
    commits: int
    linked_commits: int


def recent_folders(store: Database) -> list[str]:
    """List each repository, and each workspace outside one, with the last to be worked in coming first."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT coalesce(top, workspace_root) AS folder
            FROM conversations
            LEFT JOIN repositories ON repositories.key = repository_key
            WHERE folder NOT NULL
            GROUP BY folder
            ORDER BY max(updated_at) DESC, folder""",
        )


def activity_in(store: Database, folder: str, git_dir: str | None) -> Activity:
    """Count the conversations that a filter by this project finds, and its repository's commits."""
    commits = f"""SELECT count(*)
        FROM repositories
        CROSS JOIN repository_commits AS held ON held.repository_key = repositories.key
        CROSS JOIN commits ON commits.key = held.commit_key
        WHERE git_dir = :git_dir AND (held.reachable OR NOT {IS_SUPERSEDED})"""
    is_linked = "EXISTS (SELECT 1 FROM links WHERE links.commit_key = commits.key)"
    with read(store) as transaction:
        times = transaction.column(
            int,
            "SELECT updated_at FROM conversations WHERE :is_inside",
            is_inside=passing(transaction, Filter(project=folder)),
        )
        return Activity(
            conversations=len(times),
            last_active=from_ms(max(times)) if times else None,
            commits=transaction.count(commits, git_dir=git_dir),
            linked_commits=transaction.count(f"{commits} AND {is_linked}", git_dir=git_dir),
        )


def conversations_by_day(store: Database, only: Filter) -> dict[date, int]:
    """Count the conversations that began on each day, in the user's time zone."""
    with read(store) as transaction:
        counts = transaction.mapping(
            str,
            int,
            """SELECT date(created_at / 1000, 'unixepoch', 'localtime') AS day, count(*)
            FROM conversations
            WHERE :condition AND day NOT NULL
            GROUP BY day""",
            condition=passing(transaction, only),
        )
    return {date.fromisoformat(day): count for day, count in counts.items()}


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
    with read(store) as transaction:
        linked = transaction.column(
            str,
            f"""SELECT DISTINCT path
            {held}
            CROSS JOIN links USING (commit_key)
            CROSS JOIN link_files ON link_key = links.key
            WHERE git_dir = :git_dir""",
            git_dir=git_dir,
        )
        renamings = transaction.rows(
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
    with read(store) as transaction:
        return transaction.rows(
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
    with read(store) as transaction:
        names = transaction.column(
            str,
            f"""SELECT {column}
            FROM files
            WHERE :is_inside AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key)""",
            is_inside=is_inside,
        )
    return {name for name in names if name and not is_secret_file(name)}


class Label(NamedTuple):
    conversation_id: str
    title: str | None
    agent: str
    updated_at: datetime
    shared_by: str | None
    """The teammate whose conversation it is, if its messages are not on this machine."""


def labels_of(store: Database, conversation_ids: Collection[str]) -> dict[str, Label]:
    with read(store) as transaction:
        labels = transaction.each(
            Label,
            """SELECT conversation_id, coalesce(title, work_title, first_message) AS title, agent, updated_at,
                NULL AS shared_by
            FROM conversations
            WHERE conversation_id IN :ids""",
            ids=conversation_ids,
        )
        return {label.conversation_id: label for label in labels}


def stored_branches(store: Database) -> list[str]:
    """List the branches that conversations were held on, latest first."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT branch
            FROM conversations
            WHERE branch NOT NULL
            GROUP BY branch
            ORDER BY max(updated_at) DESC
            LIMIT :limit""",
            limit=_MOST_BRANCHES,
        )
