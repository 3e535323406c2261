"""Where and when conversations were held."""

from datetime import date, datetime
from typing import NamedTuple

from cursor_chat_history.store.commits.rewrites import IS_SUPERSEDED
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.search.filters import passing
from cursor_chat_history.store.search.request import Filter
from cursor_chat_history.store.times.instants import from_ms


class Activity(NamedTuple):
    conversations: int
    last_active: datetime | None
    commits: int
    linked_commits: int


def recent_folders(store: Database) -> list[str]:
    """List each repository, and each workspace outside one, with the last to be worked in coming first."""
    with read(store) as reading:
        return reading.column(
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
    with read(store) as reading:
        times = reading.column(
            int,
            "SELECT updated_at FROM conversations WHERE :is_inside",
            is_inside=passing(reading, Filter(project=folder)),
        )
        return Activity(
            conversations=len(times),
            last_active=from_ms(max(times)) if times else None,
            commits=reading.count(commits, git_dir=git_dir),
            linked_commits=reading.count(f"{commits} AND {is_linked}", git_dir=git_dir),
        )


def conversations_by_day(store: Database, only: Filter) -> dict[date, int]:
    """Count the conversations that began on each day, in the user's time zone."""
    with read(store) as reading:
        counts = reading.mapping(
            str,
            int,
            """SELECT date(created_at / 1000, 'unixepoch', 'localtime') AS day, count(*)
            FROM conversations
            WHERE :condition AND day NOT NULL
            GROUP BY day""",
            condition=passing(reading, only),
        )
    return {date.fromisoformat(day): count for day, count in counts.items()}
