"""The files that conversations name, and which conversation names which."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from cursor_chat_history.store.conversations.describing import WORKED_KINDS
from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.tables.conversations import Conversation, ConversationFile, File
from cursor_chat_history.store.database.writing import Writing


class FileKeys(dict[str, int]):
    """Each location's key, added to the table when it is first asked for. Lasts one transaction."""

    def __init__(self, writing: Writing) -> None:
        self._writing = writing

    def __missing__(self, location: str) -> int:
        key = self._writing.value(int, "SELECT key FROM files WHERE location = :location", location=location)
        self[location] = key or self._writing.add(File, location=location, name=posixpath.basename(location))
        return self[location]


class _Listing(NamedTuple):
    file_key: int
    kind: str
    mentions: int


class _Counts(NamedTuple):
    edit_count: int
    file_count: int
    repository_key: int | None


def list_files(writing: Writing, key: int, named: Iterable[tuple[int, str]]) -> None:
    """Bring a conversation's list of files into step with its edits and touches, and add the `named` ones."""
    first, last = message_range(key)
    listings = writing.rows(
        _Listing,
        """SELECT file_key, 'edited' AS kind, count(*) AS mentions
        FROM edits WHERE conversation_key = :key GROUP BY file_key
        UNION ALL
        SELECT file_key, kind, count(*)
        FROM touches WHERE message_id BETWEEN :first AND :last GROUP BY file_key, kind""",
        key=key,
        first=first,
        last=last,
    )
    counted = {(listing.file_key, listing.kind) for listing in listings}
    listings += [_Listing(file_key, kind, 1) for file_key, kind in set(named) - counted]
    writing.add_all(
        ConversationFile, [{"conversation_key": key, **row._asdict()} for row in listings], "REPLACE"
    )
    counts = writing.only(
        _Counts,
        """SELECT
            (SELECT count(*) FROM edits WHERE conversation_key = :key) AS edit_count,
            (SELECT count(DISTINCT file_key) FROM conversation_files
                WHERE conversation_key = :key AND +kind IN :worked) AS file_count,
            (SELECT files.repository_key FROM files WHERE location = workspace_root) AS repository_key
        FROM conversations
        WHERE key = :key""",
        key=key,
        worked=WORKED_KINDS,
    )
    writing.change(Conversation, key, **counts._asdict())
