"""Repositories, and which one each file belongs to."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlmodel import col, select

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.tables import Repository


class Placement(NamedTuple):
    file_key: int
    repository_key: int
    checkout: str
    path: str


def find_repository(transaction: Transaction, git_dir: str) -> Repository | None:
    return transaction.exec(select(Repository).where(Repository.git_dir == git_dir)).first()


def all_repositories(transaction: Transaction) -> list[Repository]:
    """Those that were added last come first."""
    return list(transaction.exec(select(Repository).order_by(col(Repository.key).desc())))


def add_repository(transaction: Transaction, git_dir: str, top: str) -> Repository:
    repository = Repository(git_dir=git_dir, top=top)
    transaction.add(repository)
    look_again(transaction, top)
    return repository


def look_again(transaction: Transaction, top: str) -> None:
    """Files that were seen before this folder became a repository belong to it now."""
    transaction.run(
        "UPDATE files SET placed = 0 WHERE location = ?1 OR location BETWEEN ?1 || '/' AND ?1 || '0'", (top,)
    )


def followed_repositories(transaction: Transaction) -> list[Repository]:
    return list(transaction.exec(select(Repository).where(Repository.followed)))


def followed_stamps(transaction: Transaction) -> dict[str, str | None]:
    return dict(transaction.rows("SELECT git_dir, refs_stamp FROM repositories WHERE followed"))


def unplaced_files(transaction: Transaction) -> list[tuple[int, str]]:
    return transaction.rows("SELECT key, location FROM files WHERE NOT placed")


def homeless_workspaces(transaction: Transaction) -> list[str]:
    query = """SELECT DISTINCT workspace_root FROM conversations WHERE repository_key IS NULL
        AND workspace_root NOT NULL"""
    return transaction.column(query)


def place_files(
    transaction: Transaction, placements: Iterable[Placement], searched: Iterable[int] = ()
) -> None:
    """The conversations that name a file are linked afresh when it turns out to be somewhere new."""
    moved = [
        placement.file_key
        for placement in placements
        if transaction.run(
            """UPDATE files SET repository_key = ?2, checkout = ?3, path = ?4
            WHERE key = ?1 AND (repository_key, checkout, path) IS NOT (?2, ?3, ?4)""",
            placement,
        ).rowcount
    ]
    transaction.run(f"UPDATE files SET placed = 1 WHERE key {AMONG}", (listed(searched),))
    transaction.run(
        f"""UPDATE conversations SET unlinked_since = created_at,
            repository_key = (SELECT repository_key FROM files WHERE location = workspace_root)
        WHERE key IN (SELECT conversation_key FROM conversation_files WHERE file_key {AMONG})""",
        (listed(moved),),
    )


def follow_worked_repositories(transaction: Transaction) -> None:
    transaction.run(
        """UPDATE repositories SET followed = 1 WHERE NOT followed AND EXISTS (
            SELECT 1 FROM files WHERE repository_key = repositories.key AND (
                EXISTS (SELECT 1 FROM conversation_files
                        WHERE file_key = files.key AND kind NOT IN ('read', 'open', 'reported'))
                OR EXISTS (SELECT 1 FROM commit_claims WHERE folder_key = files.key)))"""
    )
