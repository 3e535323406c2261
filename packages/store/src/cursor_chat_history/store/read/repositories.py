"""A repository's row, and the folders that it has left."""

from typing import NamedTuple

from cursor_chat_history.store.sqlite import ReadTransaction

SELECT_REPOSITORIES = """SELECT key, git_dir, top, followed, birthmark AS fingerprint,
        refs_stamp, tips, recorded_since, origin
    FROM repositories"""
SELECT_FORMER_LOCATIONS = """SELECT former_places.key, folder, left_at, git_dir, top
    FROM former_places
    JOIN repositories ON repositories.key = repository_key
    WHERE folder != top
    ORDER BY left_at, former_places.key"""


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


class FormerLocation(NamedTuple):
    """A folder that a repository has left."""

    key: int
    folder: str
    left_at: int
    git_dir: str
    top: str
    """Where the repository is now."""


def repository_key_of(transaction: ReadTransaction, git_dir: str | None) -> int | None:
    return transaction.value(int, "SELECT key FROM repositories WHERE git_dir = :git_dir", git_dir=git_dir)


def moved_folders(transaction: ReadTransaction) -> dict[str, str]:
    """Give each folder that repositories have left, with where the last to leave it is now."""
    locations = transaction.each(FormerLocation, SELECT_FORMER_LOCATIONS)
    return {former.folder: former.top for former in locations}
