"""What conversations did to files: the evidence for links, and for who wrote a line."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.store.code_lines import Lines, StoredLines, revealed
from cursor_chat_history.store.hunks import hunks_in
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id
from cursor_chat_history.store.sqlite import Database, Sql, read

IS_OWN = f"coalesce(message_id & {LAST_NUMBER} > inherited_count, 1)"
"""A condition on a row with a `message_id`: it is not a part that a fork copied."""

_NO_LINES = StoredLines()
CHANGING_TOUCHES = "('shell', 'reported', 'tracked')"
"""The kinds of touch that change a file. Reading or attaching is not work."""


@dataclass(frozen=True, eq=False)
class FileAction:
    """An edit of one file, or a touch, which has no text."""

    conversation_key: int
    conversation_id: str
    message_number: int | None
    """Its message, or None for an edit that only a hook reported."""
    path: str
    time: int
    kind: str
    """An edit's action or a touch's kind."""
    next_commit_at: int | None = None
    """For a touch, when its conversation next made a commit."""
    undated: bool = False
    added: StoredLines = _NO_LINES
    removed: StoredLines = _NO_LINES
    edit_key: int | None = None
    location: str = ""
    repository_key: int | None = None

    def seen_against(self, added: str, removed: str = "") -> "FileAction":
        """Give the same edit, with the lines that redaction hid taken from a real change that has them."""
        if not (self.added.checksums or self.removed.checksums):
            return self
        return replace(
            self,
            added=StoredLines(revealed(self.added, added)),
            removed=StoredLines(revealed(self.removed, removed)),
        )

    @property
    def has_text(self) -> bool:
        return bool(self.added.text or self.removed.text)

    @cached_property
    def lines(self) -> Lines:
        return Lines.in_file(self.path, self.added.text, self.removed.text)


class _EditRow(NamedTuple):
    key: int
    conversation_key: int
    conversation_id: str
    message_number: int | None
    path: str
    time: int
    action: str
    undated: bool
    added: str
    added_checksums: tuple[str, ...]
    removed: str
    removed_checksums: tuple[str, ...]
    location: str
    repository_key: int | None


def edits_of_conversation(
    store: Database,
    conversation_key: int,
    message_numbers: Collection[int] | None = None,
    path: str | None = None,
) -> list[FileAction]:
    """List all of a conversation's edits, or those of some messages, newest first. 0 means a hook's.

    With a `path`, only that file's.
    """
    own = "SELECT key FROM edits WHERE conversation_key = :key"
    if message_numbers is not None:
        of_hooks = f" UNION ALL {own} AND message_id IS NULL" if 0 in message_numbers else ""
        own = f"{own} AND message_id IN :ids{of_hooks}"
    ids = [message_id(conversation_key, number) for number in message_numbers or ()]
    condition = Sql(
        f"{IS_OWN} AND edits.key IN ({own}) AND (:path IS NULL OR coalesce(path, location) = :path)",
        key=conversation_key,
        ids=ids,
        path=path,
    )
    tables = "edits CROSS JOIN files ON file_key = files.key"
    return edits_where(store, condition, newest_first=True, tables=tables)


def every_edit_of(store: Database, repository_key: int, path: str) -> list[FileAction]:
    """List a file's edits in any worktree, with those that forks copied, newest first."""
    condition = Sql(
        "path = :path AND +files.repository_key = :repository", path=path, repository=repository_key
    )
    return edits_where(store, condition, newest_first=True)


def edits_where(
    store: Database,
    condition: Sql,
    *,
    newest_first: bool = False,
    limit: int = -1,
    tables: str = "files CROSS JOIN edits ON file_key = files.key",
) -> list[FileAction]:
    """List the edits that meet a condition on `edits`, `files` and `conversations`."""
    order = "ORDER BY time DESC, edits.key DESC" if newest_first else ""
    with read(store) as transaction:
        rows = transaction.each(
            _EditRow,
            f"""SELECT edits.key, conversation_key, conversation_id,
                message_id & {LAST_NUMBER} AS message_number,
                coalesce(path, location) AS path, time, action, undated,
                added, added_checksums, removed, removed_checksums, location, files.repository_key
            FROM {tables}
            CROSS JOIN conversations ON conversations.key = conversation_key
            WHERE :condition
            {order}
            LIMIT :limit""",
            condition=condition,
            limit=limit,
        )
        return list(map(_as_action, rows))


def _as_action(edit: _EditRow) -> FileAction:
    return FileAction(
        conversation_key=edit.conversation_key,
        conversation_id=edit.conversation_id,
        message_number=edit.message_number,
        path=edit.path,
        time=edit.time,
        kind=edit.action,
        undated=edit.undated,
        added=StoredLines(edit.added, edit.added_checksums),
        removed=StoredLines(edit.removed, edit.removed_checksums),
        edit_key=edit.key,
        location=edit.location,
        repository_key=edit.repository_key,
    )


def hunks_of_edit(store: Database, edit: FileAction) -> list[list[str]]:
    """Read an edit's hunks. Empty for a whole file, and where they are not known."""
    with read(store) as transaction:
        text = transaction.value(str, "SELECT hunks FROM edits WHERE key = :key", key=edit.edit_key)
    return hunks_in(text or "")
