"""Adding a repository, and noting the folders that it has left."""

from collections.abc import Iterable

from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.read.repositories import SELECT_REPOSITORIES, Repository
from cursor_chat_history.store.sqlite import under
from cursor_chat_history.store.write.transaction import WriteTransaction


def save_repository(
    transaction: WriteTransaction, git_dir: str, top: str, fingerprint: str | None
) -> Repository:
    """Add a repository unless it is known, and have the files under it assigned again."""
    # Another process may have added it a moment ago.
    row = {"git_dir": git_dir, "top": top, "birthmark": fingerprint}
    transaction.add_all("repositories", [{**row, "tips": []}], "IGNORE")
    unassign_files(transaction, top)
    return transaction.only(Repository, f"{SELECT_REPOSITORIES} WHERE git_dir = :git_dir", git_dir=git_dir)


def save_former_locations(transaction: WriteTransaction, repository_key: int, folders: Iterable[str]) -> None:
    """Note folders that had a checkout of the repository. Agents' histories still name its files by them."""
    rows = [{"repository_key": repository_key, "folder": folder, "left_at": now_ms()} for folder in folders]
    transaction.add_or_update("former_places", rows, "left_at = excluded.left_at")


def unassign_files(transaction: WriteTransaction, folder: str) -> None:
    """Have the next sync assign the files under a folder to a repository again."""
    keys = transaction.column(
        int, "SELECT key FROM files WHERE :is_inside", is_inside=under("location", folder)
    )
    transaction.run("UPDATE files SET placed = 0 WHERE key IN :keys", keys=keys)
