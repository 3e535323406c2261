"""Stored repositories, the folders that they have left, and what is not yet assigned to one."""

from typing import NamedTuple

from cursor_chat_history.store.sqlite import Database, ReadTransaction, read


class Repository(NamedTuple):
    """A repository's row. All of its worktrees share it."""

    key: int
    git_dir: str
    """The directory that all of its worktrees share."""
    top: str
    followed: bool
    """Whether its commits are recorded: it was worked in, not merely read from."""
    fingerprint: str | None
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
    """The commits that its branches are at, the main branch's first."""
    commits: list[str]
    """The commits that are recorded, oldest first."""
    linked: list[str]
    """Those of the commits that conversations made there."""


class FormerLocation(NamedTuple):
    """A folder that a repository has left."""

    key: int
    folder: str
    left_at: int
    git_dir: str
    top: str
    """Where the repository is now."""


SELECT_REPOSITORIES = """SELECT key, git_dir, top, followed, birthmark AS fingerprint,
        refs_stamp, tips, recorded_since, origin
    FROM repositories"""
_SELECT_FORMER_LOCATIONS = """SELECT former_places.key, folder, left_at, git_dir, top
    FROM former_places
    JOIN repositories ON repositories.key = repository_key
    WHERE folder != top
    ORDER BY left_at, former_places.key"""


def find_repository(store: Database, git_dir: str) -> Repository | None:
    with read(store) as transaction:
        return transaction.row(Repository, f"{SELECT_REPOSITORIES} WHERE git_dir = :git_dir", git_dir=git_dir)


def repository_key_of(transaction: ReadTransaction, git_dir: str | None) -> int | None:
    return transaction.value(int, "SELECT key FROM repositories WHERE git_dir = :git_dir", git_dir=git_dir)


def all_repositories(store: Database) -> list[Repository]:
    """List the repositories, with those that were added last coming first."""
    with read(store) as transaction:
        return transaction.rows(Repository, f"{SELECT_REPOSITORIES} ORDER BY key DESC")


def followed_repositories(store: Database) -> list[Repository]:
    with read(store) as transaction:
        return transaction.rows(Repository, f"{SELECT_REPOSITORIES} WHERE followed ORDER BY key")


def known_history(store: Database, repository_key: int) -> KnownHistory:
    with read(store) as transaction:
        return transaction.only(
            KnownHistory,
            """SELECT top, origin, tips,
                (SELECT json_group_array(commit_hash) FROM (
                    SELECT commit_hash FROM repository_commits AS member
                    CROSS JOIN commits ON commits.key = commit_key
                    WHERE member.repository_key = :key
                    ORDER BY member.committed_at)) AS commits,
                (SELECT json_group_array(DISTINCT commit_hash) FROM links
                    CROSS JOIN commits ON commits.key = commit_key
                    WHERE links.repository_key = :key) AS linked
            FROM repositories
            WHERE key = :key""",
            key=repository_key,
        )


def checkouts_of(store: Database, repository_key: int) -> list[str]:
    """List the folders that are, or once were, checkouts of a repository."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT checkout FROM files WHERE repository_key = :key AND checkout NOT NULL
            UNION SELECT top FROM repositories WHERE key = :key""",
            key=repository_key,
        )


def former_locations(store: Database) -> list[FormerLocation]:
    """List the folders that repositories have left, earliest first."""
    with read(store) as transaction:
        return transaction.rows(FormerLocation, _SELECT_FORMER_LOCATIONS)


def moved_folders(transaction: ReadTransaction) -> dict[str, str]:
    """Give each folder that repositories have left, with where the last to leave it is now."""
    locations = transaction.each(FormerLocation, _SELECT_FORMER_LOCATIONS)
    return {former.folder: former.top for former in locations}


def unassigned_files(store: Database, limit: int = -1) -> dict[int, str]:
    """Give the key and location of each file whose repository has not been looked for."""
    with read(store) as transaction:
        query = "SELECT key, location FROM files WHERE NOT placed LIMIT :limit"
        return transaction.mapping(int, str, query, limit=limit)


def workspaces_in_no_repository(store: Database) -> list[str]:
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT DISTINCT workspace_root
            FROM conversations
            WHERE repository_key IS NULL AND workspace_root NOT NULL""",
        )
