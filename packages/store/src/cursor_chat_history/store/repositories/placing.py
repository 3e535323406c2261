"""Giving each file its repository and its path there."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlmodel import col, select, update

from cursor_chat_history.store.changes.log import PLACEMENT, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.tables.conversations import Conversation, File
from cursor_chat_history.store.database.writing import Writing, among, write


class Placement(NamedTuple):
    key: int
    """The file's."""
    repository_key: int
    checkout: str
    path: str


class _Use(NamedTuple):
    conversation_key: int
    file_keys: list[int]
    is_of_whole: bool
    """One of the files belongs to the conversation as a whole, as its workspace does."""


def place_files(store: Database, placements: Sequence[Placement], searched: Collection[int] = ()) -> None:
    """Save where files are. `searched` are the keys of all that were looked for, found or not."""
    with write(store) as writing:
        standing = writing.rows(
            Placement,
            "SELECT key, repository_key, checkout, path FROM files WHERE key IN :keys",
            keys=[placement.key for placement in placements],
        )
        moved = set(placements).difference(standing)
        rows = {
            file.key: {"repository_key": file.repository_key, "checkout": file.checkout, "path": file.path}
            for file in moved
        }
        writing.change_all(File, rows)
        writing.run(update(File).where(col(File.key).in_(among(searched))).values(placed=True))
        _follow_files(writing, list(rows))


def _follow_files(writing: Writing, file_keys: list[int]) -> None:
    uses = writing.rows(
        _Use,
        """SELECT conversation_key, json_group_array(file_key) AS file_keys,
            max(kind IN ('workspace', 'folder')) AS is_of_whole
        FROM conversation_files
        WHERE file_key IN :files
        GROUP BY conversation_key""",
        files=file_keys,
    )
    keys = [use.conversation_key for use in uses]
    of_workspace = select(File.repository_key).where(File.location == Conversation.workspace_root)
    writing.run(
        update(Conversation)
        .where(col(Conversation.key).in_(among(keys)))
        .values(repository_key=of_workspace.scalar_subquery())
    )
    changes = [Change(PLACEMENT, use.conversation_key, since=_first_time(writing, use)) for use in uses]
    log_changes(writing, changes)


def _first_time(reading: Reading, use: _Use) -> int | None:
    """Tell when a conversation first had to do with these files. Commits from before keep their links."""
    if use.is_of_whole:
        return None
    first, last = message_range(use.conversation_key)
    return reading.value(
        int,
        """SELECT min(time) FROM (
            SELECT time FROM edits WHERE conversation_key = :key AND +file_key IN :files
            UNION ALL
            SELECT time FROM touches CROSS JOIN messages ON id = message_id
            WHERE message_id BETWEEN :first AND :last AND +file_key IN :files
            UNION ALL
            SELECT started_at FROM commit_claims WHERE conversation_key = :key AND +folder_key IN :files)""",
        key=use.conversation_key,
        files=use.file_keys,
        first=first,
        last=last,
    )
