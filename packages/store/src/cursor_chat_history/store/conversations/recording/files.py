"""The files that conversations name, and which conversation names which."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from cursor_chat_history.store.conversations.describing import WORKED_KINDS
from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.tables.conversations import Conversation, ConversationFile, File
from cursor_chat_history.store.database.writing import Writing

Mentions: TypeAlias = Counter[tuple[int, str]]
"""By a file's key and the kind of mention."""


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


def mentions_before(reading: Reading, extent: Extent) -> Mentions:
    """Count the edits and touches that come before the extent. Ask before anything in it changes."""
    if extent.is_whole:
        return Mentions()
    query = "SELECT file_key, kind, mentions FROM conversation_files WHERE conversation_key = :key"
    held = _counted(reading.rows(_Listing, query, key=extent.key))
    return held - _mentions_in(reading, extent)


def list_files(
    writing: Writing, extent: Extent, named: Iterable[tuple[int, str]], earlier: Mentions | None = None
) -> None:
    """Bring a conversation's list of files into step with its edits and touches, and add the `named` ones."""
    key = extent.key
    earlier = earlier or Mentions()
    in_extent = _mentions_in(writing, extent)
    rows = []
    for file_key, kind in {*in_extent, *named}:
        mentions = earlier[file_key, kind] + in_extent[file_key, kind]
        rows.append({"conversation_key": key, "file_key": file_key, "kind": kind, "mentions": mentions or 1})
    writing.add_all(ConversationFile, rows, "REPLACE")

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


def _mentions_in(reading: Reading, extent: Extent) -> Mentions:
    """The edits that only a hook told of belong to every extent."""
    listings = reading.rows(
        _Listing,
        """SELECT file_key, 'edited' AS kind, count(*) AS mentions
        FROM (
            SELECT file_key FROM edits WHERE conversation_key = :key AND message_id >= :first
            UNION ALL
            SELECT file_key FROM edits WHERE conversation_key = :key AND message_id IS NULL)
        GROUP BY file_key
        UNION ALL
        SELECT file_key, kind, count(*)
        FROM touches WHERE message_id BETWEEN :first AND :last GROUP BY file_key, kind""",
        key=extent.key,
        first=extent.first_id,
        last=extent.last_id,
    )
    return _counted(listings)


def _counted(listings: Iterable[_Listing]) -> Mentions:
    return Mentions({(listing.file_key, listing.kind): listing.mentions for listing in listings})
