"""The files that conversations name, and which conversation names which."""

import posixpath
from collections.abc import Iterable

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.schema.message_ids import message_range

WORKED_KINDS = "('edited', 'read', 'open', 'attached', 'shell')"
"""The kinds of `conversation_files` row that name a file which the conversation itself worked with."""


class FileKeys(dict[str, int]):
    """Each location's key, added to the table when it is first asked for. Lasts one transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def __missing__(self, location: str) -> int:
        name = location.encode(errors="replace").decode()
        key = self._transaction.value("SELECT key FROM files WHERE location = ?", (name,))
        if key is None:
            added = "INSERT INTO files (location, name) VALUES (?, ?)"
            key = self._transaction.run(added, (name, posixpath.basename(name))).lastrowid
        self[location] = key
        return self[location]


def list_files(transaction: Transaction, key: int, named: Iterable[tuple[int, str]] = ()) -> None:
    """Bring a conversation's file list into step with its edits and touches, and add the `named` ones."""
    transaction.run(
        """DELETE FROM conversation_files
        WHERE conversation_key = ? AND kind NOT IN ('attached', 'folder', 'workspace')""",
        (key,),
    )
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
