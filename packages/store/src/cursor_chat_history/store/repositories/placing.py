"""Giving each file its repository and its path there."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlmodel import col, select, update

from cursor_chat_history.store.changes.log import PLACEMENT, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables.conversations import Conversation, File
from cursor_chat_history.store.database.writing import Writing, among, write


class Placement(NamedTuple):
    key: int
    """The file's."""
    repository_key: int
    checkout: str
    path: str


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
    keys = writing.column(
        int,
        "SELECT DISTINCT conversation_key FROM conversation_files WHERE file_key IN :files",
        files=file_keys,
    )
    of_workspace = select(File.repository_key).where(File.location == Conversation.workspace_root)
    writing.run(
        update(Conversation)
        .where(col(Conversation.key).in_(among(keys)))
        .values(repository_key=of_workspace.scalar_subquery())
    )
    log_changes(writing, (Change(PLACEMENT, key) for key in keys))
