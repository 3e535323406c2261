"""The files that conversations name, and which conversation names which."""

import posixpath
from collections.abc import Iterable, Mapping

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.schema.message_ids import message_range

WORKED_KINDS = "('edited', 'read', 'open', 'attached', 'shell')"
"""The kinds of `conversation_files` row that name a file which the conversation itself worked with."""


class FileKeys(dict[str, int]):
    """Each location's key, added to the table when it is first asked for. Lasts one transaction."""

    def __init__(self, transaction: Transaction, moved_folders: Mapping[str, str] | None = None) -> None:
        self._transaction = transaction
        self._moved_folders = moved_folders or {}

    def __missing__(self, location: str) -> int:
        name = after_moves(location, self._moved_folders).encode(errors="replace").decode()
        key = self._transaction.value("SELECT key FROM files WHERE location = ?", (name,))
        if key is None:
            added = "INSERT INTO files (location, name) VALUES (?, ?)"
            key = self._transaction.run(added, (name, posixpath.basename(name))).lastrowid
        self[location] = key
        return self[location]


def after_moves(location: str, moved_folders: Mapping[str, str]) -> str:
    for old in sorted(moved_folders, key=len, reverse=True):
        if is_within(location, old):
            return moved_folders[old] + location[len(old) :]
    return location


def is_within(location: str, folder: str) -> bool:
    return f"{location}/".startswith(f"{folder.rstrip('/')}/")


def list_files(transaction: Transaction, key: int, named: Iterable[tuple[int, str]] = ()) -> None:
    """Bring a conversation's file list into step with its edits and touches, and add the `named` ones."""
    transaction.run(
        """INSERT OR REPLACE INTO conversation_files
        SELECT ?1, file_key, 'edited', count(*) FROM edits WHERE conversation_key = ?1 GROUP BY file_key
        UNION ALL
        SELECT ?1, file_key, kind, count(*) FROM touches WHERE message_id BETWEEN ?2 AND ?3 GROUP BY 2, 3""",
        (key, *message_range(key)),
    )
    transaction.run_many(
        "INSERT OR IGNORE INTO conversation_files VALUES (?, ?, ?, 1)", [(key, *file) for file in named]
    )
    transaction.run(
        f"""UPDATE conversations SET
            edit_count = (SELECT count(*) FROM edits WHERE conversation_key = ?1),
            file_count = (SELECT count(DISTINCT file_key) FROM conversation_files
                          WHERE conversation_key = ?1 AND kind IN {WORKED_KINDS}),
            repository_key = (SELECT repository_key FROM files WHERE location = workspace_root)
        WHERE key = ?1""",
        (key,),
    )
