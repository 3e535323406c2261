"""Summaries over many conversations: where and when they ran, which files they wrote, and their labels."""

from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from cursor_chat_history.store import Filter
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.read.commits import IS_SUPERSEDED
from cursor_chat_history.store.read.filters import filter_condition
from cursor_chat_history.store.redaction.files import is_secret_file
from cursor_chat_history.store.sqlite import Database, Sql, read, under

_MOST_BRANCHES = 200


class ProjectActivity(NamedTuple):
    """How much was said and committed in a project."""

    conversations: int
    last_active: datetime | None
    commits: int
    linked_commits: int


class Label(NamedTuple):
    """The few words that name a conversation where many are shown at once."""

    conversation_id: str
    title: str | None
    agent: str
    updated_at: datetime
    shared_by: str | None
    """The teammate whose conversation it is, if its messages are not on this machine."""


class _Rename(NamedTuple):
    old_path: str
    path: str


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


def activity_in(store: Database, folder: str, git_dir: str | None) -> ProjectActivity:
    """Count the conversations that a filter by this project finds, and its repository's commits."""
    commits = f"""SELECT count(*)
        FROM repositories
        CROSS JOIN repository_commits AS member ON member.repository_key = repositories.key
        CROSS JOIN commits ON commits.key = member.commit_key
        WHERE git_dir = :git_dir AND (member.reachable OR NOT {IS_SUPERSEDED})"""
    is_linked = "EXISTS (SELECT 1 FROM links WHERE links.commit_key = commits.key)"
    with read(store) as transaction:
        times = transaction.column(
            int,
            "SELECT updated_at FROM conversations WHERE :is_inside",
            is_inside=filter_condition(transaction, Filter(project=folder)),
        )
        return ProjectActivity(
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
            condition=filter_condition(transaction, only),
        )
    return {date.fromisoformat(day): count for day, count in counts.items()}


def stored_branches(store: Database) -> list[str]:
    """List the branches that conversations worked on, latest first."""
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


def labels_of(store: Database, conversation_ids: Collection[str]) -> dict[str, Label]:
    """Give the labels of stored conversations, by id."""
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


def written_paths(store: Database, git_dir: str) -> set[str]:
    """Name the files that were edited in any of a repository's checkouts, other than files of secrets."""
    is_inside = Sql("repository_key = (SELECT key FROM repositories WHERE git_dir = :dir)", dir=git_dir)
    return _edited_files(store, "path", is_inside)


def written_under(store: Database, folder: str) -> set[str]:
    """Name the files that were edited under a folder in no repository, relative to it.

    Files of secrets are left out.
    """
    locations = _edited_files(store, "location", under("location", folder))
    return {location.removeprefix(f"{folder}/") for location in locations - {folder}}


def linked_paths(store: Database, git_dir: str) -> set[str]:
    """Name the files that some link is about, and what commits have since renamed them to."""
    repository_commits = """FROM repositories
        CROSS JOIN repository_commits AS member ON member.repository_key = repositories.key"""
    with read(store) as transaction:
        linked = transaction.column(
            str,
            f"""SELECT DISTINCT path
            {repository_commits}
            CROSS JOIN links USING (commit_key)
            CROSS JOIN link_files ON link_key = links.key
            WHERE git_dir = :git_dir""",
            git_dir=git_dir,
        )
        renames = transaction.rows(
            _Rename,
            f"""SELECT old_path, path
            {repository_commits}
            CROSS JOIN commit_files USING (commit_key)
            WHERE git_dir = :git_dir AND old_path NOT NULL
            ORDER BY committed_at""",
            git_dir=git_dir,
        )
    paths = set(linked)
    for rename in renames:
        if rename.old_path in paths:
            paths.add(rename.path)
    return paths


def _edited_files(store: Database, column: str, is_inside: Sql) -> set[str]:
    with read(store) as transaction:
        names = transaction.column(
            str,
            f"""SELECT {column}
            FROM files
            WHERE :is_inside AND EXISTS (SELECT 1 FROM edits WHERE file_key = files.key)""",
            is_inside=is_inside,
        )
    return {name for name in names if name and not is_secret_file(name)}
