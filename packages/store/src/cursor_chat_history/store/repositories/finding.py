"""Repositories, and the places that they have left."""

from typing import NamedTuple

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, columns_of, read


class Repository(NamedTuple):
    key: int
    git_dir: str
    """The directory that all of its worktrees share."""
    top: str
    followed: bool
    """Its commits are recorded: it was worked in, not merely read from."""
    birthmark: str | None
    """What tells its directory from any other, and stays the same when its folder is moved."""
    refs_stamp: str | None
    tips: list[str]
    """The commits that its branches were at when it was last read."""
    recorded_since: int | None
    origin: str | None
    """The owner and the name in the address of its main remote."""


class KnownHistory(NamedTuple):
    """What a store knows of a repository, by which another folder can be told to be the same project."""

    top: str
    origin: str | None
    tips: list[str]
    """The main branch's comes first."""
    commits: list[str]
    """Those that are recorded, oldest first."""
    linked: list[str]
    """Those of the commits that conversations made there."""


class FormerPlace(NamedTuple):
    key: int
    folder: str
    left_at: int
    git_dir: str
    top: str
    """Where the repository is now."""


SELECT_REPOSITORIES = f"SELECT {columns_of(Repository, 'repositories')} FROM repositories"


def find_repository(store: Database, git_dir: str) -> Repository | None:
    with read(store) as reading:
        return reading.row(Repository, f"{SELECT_REPOSITORIES} WHERE git_dir = :git_dir", git_dir=git_dir)


def known_history(store: Database, repository_key: int) -> KnownHistory:
    with read(store) as reading:
        return reading.only(
            KnownHistory,
            """SELECT top, origin, tips,
                (SELECT json_group_array(commit_hash) FROM (
                    SELECT commit_hash FROM repository_commits AS held
                    CROSS JOIN commits ON commits.key = commit_key
                    WHERE held.repository_key = :key
                    ORDER BY held.committed_at)) AS commits,
                (SELECT json_group_array(DISTINCT commit_hash) FROM links
                    CROSS JOIN commits ON commits.key = commit_key
                    WHERE links.repository_key = :key) AS linked
            FROM repositories
            WHERE key = :key""",
            key=repository_key,
        )


def checkouts_of(store: Database, repository_key: int) -> list[str]:
    """List the folders that are, or once were, checkouts of a repository."""
    with read(store) as reading:
        return reading.column(
            str,
            """SELECT checkout FROM files WHERE repository_key = :key AND checkout NOT NULL
            UNION SELECT top FROM repositories WHERE key = :key""",
            key=repository_key,
        )


def all_repositories(store: Database) -> list[Repository]:
    """List the repositories, with those that were added last coming first."""
    with read(store) as reading:
        return reading.rows(Repository, f"{SELECT_REPOSITORIES} ORDER BY key DESC")


def followed_repositories(store: Database) -> list[Repository]:
    with read(store) as reading:
        return reading.rows(Repository, f"{SELECT_REPOSITORIES} WHERE followed ORDER BY key")


def former_places(store: Database) -> list[FormerPlace]:
    """List the folders that repositories have left, earliest first."""
    with read(store) as reading:
        return _former_places(reading)


def moved_folders(reading: Reading) -> dict[str, str]:
    """Give each former place with where its latest repository is now."""
    return {place.folder: place.top for place in _former_places(reading)}


def places_used_by(store: Database, conversation_id: str) -> set[int]:
    """Give the keys of the former places that a conversation is known to have worked in."""
    with read(store) as reading:
        keys = reading.column(
            int,
            """SELECT place_key
            FROM former_place_users
            JOIN conversations ON conversations.key = conversation_key
            WHERE conversation_id = :id""",
            id=conversation_id,
        )
    return set(keys)


def _former_places(reading: Reading) -> list[FormerPlace]:
    return reading.rows(
        FormerPlace,
        """SELECT former_places.key, folder, left_at, git_dir, top
        FROM former_places
        JOIN repositories ON repositories.key = repository_key
        WHERE folder != top
        ORDER BY left_at, former_places.key""",
    )
