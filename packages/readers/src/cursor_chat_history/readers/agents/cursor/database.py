"""Queries on Cursor's `state.vscdb`, and finding the folders that one of its chats belongs to.

Only named values are read: the same file holds Cursor's login tokens. Every statement is run to its end
before anything is handed out, since an open read would stop Cursor from emptying its log.
"""

import base64
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.formats.editor_windows import (
    uri_path,
    uri_paths,
    window_folders,
    workspace_file_folders,
)
from cursor_chat_history.readers.formats.files import Report, children, fingerprint
from cursor_chat_history.readers.formats.json_records import (
    MAX_RECORD_BYTES,
    Fields,
    Shape,
    at,
    fields_at,
    fit,
    fit_each,
    fit_json,
)
from cursor_chat_history.readers.formats.sqlite_files import database_files, read_only
from cursor_chat_history.readers.locations import cursor_workspace_storage

REVIEWS_PREFIX = "codeBlockPartialInlineDiffFates"
"""The start of the keys of the rows that are each a `wire.Review`."""

_PAGE_ROWS = 50
_NEARBY_ROWS = 2000
# Enough of a record to tell that it is past the limit.
_VALUE_COLUMN = f"substr(CAST(value AS BLOB), 1, {MAX_RECORD_BYTES})"
_KEY_COLUMN = "iif(typeof(key) = 'text', key, '')"
_COUNT_AND_SUM = "count(*), coalesce(sum(rowid), 0)"

_PANE_PREFIX = "workbench.panel.aichat.view."
_CACHED_PROFILES = 4
_CACHED_WINDOWS = 2000

# The numbers of the protobuf fields in a conversation state.
MESSAGES_FIELD = 1
_WORKSPACE_FIELD = 9
COMPACTED_FIELD = 13

# Protobuf's wire types.
_VARINT = 0
_LENGTH_DELIMITED = 2
_FIXED_SIZES = {1: 8, 5: 4}


class RowSummary(NamedTuple):
    """A summary of some rows, which changes when one of them is added, deleted or replaced."""

    how_many: int
    sum_of_numbers: int
    last_number: int


class StateDatabase:
    """An open `state.vscdb`: the editor's main one, or a window's."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @cached_property
    def tables(self) -> set[str]:
        return {name for (name,) in self._connection.execute("SELECT name FROM sqlite_master")}

    def value(self, key: str) -> bytes | None:
        """One value of `cursorDiskKV`."""
        row = self._connection.execute(
            f"SELECT {_VALUE_COLUMN} FROM cursorDiskKV WHERE key = ?", (key,)
        ).fetchone()
        return row[0] if row else None

    def values(self, keys: Sequence[str]) -> Iterator[bytes | None]:
        """The value of each key, in order. A statement for each would spend its time taking the lock."""
        for start in range(0, len(keys), _PAGE_ROWS):
            page = keys[start : start + _PAGE_ROWS]
            query = f"SELECT key, {_VALUE_COLUMN} FROM cursorDiskKV WHERE key IN ({_placeholders(page)})"
            found = dict(self._connection.execute(query, page))
            yield from map(found.get, page)

    def rows_under(self, prefix: str) -> Iterator[tuple[str, bytes | None]]:
        """The rest of the key and the value, for each row whose key is `prefix:<rest>`."""
        query = f"""
            SELECT key, {_VALUE_COLUMN}
            FROM cursorDiskKV
            WHERE key > ? AND key < ?
            ORDER BY key
            LIMIT {_PAGE_ROWS}
        """
        after, before = _key_range(prefix)
        while True:
            rows = self._connection.execute(query, (after, before)).fetchall()
            for key, value in rows:
                yield key.removeprefix(f"{prefix}:"), value
            if len(rows) < _PAGE_ROWS:
                return
            after = rows[-1][0]

    def values_under(self, prefix: str) -> Iterator[bytes]:
        """The value of each row whose key is `prefix:<rest>`. A null is empty."""
        for _, value in self.rows_under(prefix):
            yield value or b""

    def summarize_rows(self, prefix: str) -> RowSummary:
        """Sum up the rows whose key is `prefix:<rest>`, from the index alone."""
        query = (
            f"SELECT {_COUNT_AND_SUM}, coalesce(max(+rowid), 0) FROM cursorDiskKV WHERE key > ? AND key < ?"
        )
        return RowSummary(*self._connection.execute(query, _key_range(prefix)).fetchone())

    def rows_below(self, row_number: int, prefix: str, rows: RowSummary) -> tuple[int, int]:
        """Count those of these rows that come before a row, and add up their numbers."""
        if rows.last_number - row_number > _NEARBY_ROWS:
            query = f"SELECT {_COUNT_AND_SUM} FROM cursorDiskKV WHERE key > ? AND key < ? AND +rowid < ?"
            count, total = self._connection.execute(query, (*_key_range(prefix), row_number)).fetchone()
            return count, total
        query = (
            f"SELECT {_COUNT_AND_SUM} FROM cursorDiskKV WHERE +key > ? AND +key < ? AND rowid BETWEEN ? AND ?"
        )
        later = self._connection.execute(query, (*_key_range(prefix), row_number, rows.last_number))
        count, total = later.fetchone()
        return rows.how_many - count, rows.sum_of_numbers - total

    def has_rows(self, prefix: str) -> bool:
        """Whether any key is `prefix:<rest>`."""
        query = "SELECT 1 FROM cursorDiskKV WHERE key > ? AND key < ? LIMIT 1"
        return bool(self._connection.execute(query, _key_range(prefix)).fetchall())

    def last_values(self, prefix: str, rows: RowSummary, count: int) -> list[bytes]:
        """The values of the newest of these rows, oldest first. Any that lie far behind are left out."""
        query = f"""SELECT {_VALUE_COLUMN} FROM cursorDiskKV
            WHERE rowid BETWEEN ? AND ? AND +key > ? AND +key < ?
            ORDER BY rowid DESC LIMIT ?"""
        span = (rows.last_number - _NEARBY_ROWS, rows.last_number)
        found = self._connection.execute(query, (*span, *_key_range(prefix), min(count, rows.how_many)))
        return [value or b"" for (value,) in reversed(found.fetchall())]

    def row_number(self, key: str) -> int:
        """The `rowid` of a key's row, or 0 if there is none."""
        rows = self._connection.execute("SELECT rowid FROM cursorDiskKV WHERE key = ?", (key,)).fetchall()
        return rows[0][0] if rows else 0

    def key_at(self, row_number: int) -> str:
        """The key of the row with this `rowid`, which is empty if there is none."""
        query = f"SELECT {_KEY_COLUMN} FROM cursorDiskKV WHERE rowid = ?"
        return "".join(key for (key,) in self._connection.execute(query, (row_number,)))

    def last_keys(self, count: int) -> list[tuple[int, str]]:
        """The number and key of each of the newest rows."""
        query = f"SELECT rowid, {_KEY_COLUMN} FROM cursorDiskKV ORDER BY rowid DESC LIMIT ?"
        return self._connection.execute(query, (count,)).fetchall()

    def keys_after(self, row_number: int, limit: int) -> list[str]:
        """The keys of the rows that are newer than this one."""
        query = f"SELECT {_KEY_COLUMN} FROM cursorDiskKV WHERE rowid > ? LIMIT ?"
        return [key for (key,) in self._connection.execute(query, (row_number, limit))]

    def item(self, key: str, shape: type[Shape]) -> Shape:
        """One record of `ItemTable`, which is empty if it is not there."""
        if "ItemTable" not in self.tables:
            return shape()
        row = self._connection.execute(
            f"SELECT {_VALUE_COLUMN} FROM ItemTable WHERE key = ?", (key,)
        ).fetchone()
        if not row:
            return shape()
        return fit_json(row[0], shape)

    def items(self, prefix: str) -> list[Fields]:
        """The records of `ItemTable` whose key starts with `prefix`."""
        query = f"SELECT {_VALUE_COLUMN} FROM ItemTable WHERE key >= ? AND key < ?"
        rows = self._connection.execute(query, (prefix, f"{prefix}\x7f")).fetchall()
        return [fields_at(value) for (value,) in rows]

    def header(self, composer_id: str) -> wire.Header | None:
        """The chat's row of `composerHeaders`. Older chats, and older versions, have none."""
        present = {name for _, name, *_ in self._connection.execute("PRAGMA table_info(composerHeaders)")}
        if "composerId" not in present:
            return None
        columns = ", ".join(column if column in present else "NULL" for column in ("workspaceId", "value"))
        query = f"SELECT {columns} FROM composerHeaders WHERE composerId = ?"
        row = self._connection.execute(query, (composer_id,)).fetchone()
        if not row:
            return None
        workspace_id, value = row
        return fit({"workspaceId": workspace_id, **fields_at(value)}, wire.Header)


def _key_range(prefix: str) -> tuple[str, str]:
    """The bounds of the keys that start with `prefix:`. A semicolon sorts right after a colon."""
    return f"{prefix}:", f"{prefix};"


def _placeholders(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


# What all the chats of one profile share.


@dataclass(frozen=True)
class Profile:
    """Cursor's main database, as of one listing of its chats.

    It is the key of the caches of what all those chats share, and is too slow to look up for each. The jobs
    of one listing carry equal copies, so each process fills a cache once, when a chat first needs it. The
    next listing has another key, and so sees what has changed.
    """

    database: Path
    listing: bytes = field(default_factory=lambda: os.urandom(16))

    @property
    def window_storage(self) -> Path:
        return cursor_workspace_storage(self.database)


@lru_cache(maxsize=_CACHED_PROFILES)
def listed_headers(profile: Profile) -> dict[str, wire.Header]:
    """Each chat's header, from the single record that held them all before they had a table."""
    with read_only(profile.database) as connection:
        listed = StateDatabase(connection).item("composer.composerHeaders", wire.ComposerList)
    return {header.composer_id: header for header in fit_each(listed.all_composers, wire.Header)}


def folders_of_window_with(profile: Profile, composer_id: str) -> list[str]:
    """The folders of the window that a chat was open in."""
    return next((folders for chats, folders in _windows(profile) if composer_id in chats), [])


@lru_cache(maxsize=_CACHED_PROFILES)
def _windows(profile: Profile) -> list[tuple[frozenset[str], list[str]]]:
    """The chats and the folders of every window."""
    windows = []
    for window in sorted((entry.path for entry in children(profile.window_storage, Report())), reverse=True):
        folders = window_folders(Path(window))
        if folders:
            path = Path(window, "state.vscdb")
            # The reader of chat tabs opens the same file, and reports any trouble.
            with suppress(sqlite3.Error):
                windows.append((_chats_in_window(path, fingerprint(database_files(path, Report()))), folders))
    return windows


@lru_cache(maxsize=_CACHED_WINDOWS)
def _chats_in_window(path: Path, _fingerprint: str) -> frozenset[str]:
    """The ids of a window's chats. A server keeps the answer until the fingerprint of its files changes."""
    with read_only(path) as connection:
        database = StateDatabase(connection)
        listed = database.item("composer.composerData", wire.ComposerIds)
        panes = database.items("workbench.panel.composerChatViewPane")
    return frozenset(
        [
            *(composer.composer_id for composer in listed.all_composers),
            *listed.selected_composer_ids,
            *(key.removeprefix(_PANE_PREFIX) for pane in panes for key in pane),
        ]
    )


# A chat's folders.


def folders_of(
    profile: Profile, database: StateDatabase, composer_id: str, composer: wire.Composer, header: wire.Header
) -> list[str]:
    """Find a chat's folders, from the first source that names any. No one source does for a whole history."""
    for folders in _folder_candidates(profile, database, composer_id, composer, header):
        if folders:
            return folders
    return []


def _folder_candidates(
    profile: Profile, database: StateDatabase, composer_id: str, composer: wire.Composer, header: wire.Header
) -> Iterator[list[str]]:
    """The folders that each source names, the most trusted first. Each is read only when it is needed."""
    worktrees = (composer.git_worktree, composer.agent_location, header.git_worktree, header.agent_location)
    yield uri_paths(worktree.worktree_path for worktree in worktrees)
    for record in (composer, header):
        identifier = record.workspace_identifier
        yield uri_paths([identifier.uri])
        yield workspace_file_folders(uri_path(identifier.config_path))
        window = identifier.id or record.workspace_id
        if window:
            yield window_folders(profile.window_storage / Path(window).name)
    yield folders_of_window_with(profile, composer_id)
    repositories = (*composer.tracked_git_repos, *header.tracked_git_repos)
    yield uri_paths(repository.repo_path for repository in repositories)
    yield workspaces_in(_decoded_state(composer.conversation_state))
    layouts = map(fields_at, request_context(database, composer_id).project_layouts)
    yield uri_paths(at(layout, "listDirV2Result", "directoryTreeRoot", "absPath") for layout in layouts)


def request_context(database: StateDatabase, composer_id: str) -> wire.RequestContext:
    """The first of the chat's request contexts that tells anything of the project."""
    for value in database.values_under(f"messageRequestContext:{composer_id}"):
        context = fit_json(value, wire.RequestContext)
        if context.project_layouts or context.git_status_raw:
            return context
    return wire.RequestContext()


# Conversation state, which is in protobuf. Enough of the format is read to take out strings and blob ids.


def workspaces_in(state: bytes) -> list[str]:
    """The folders that a conversation state, in protobuf, names."""
    return uri_paths(uri.decode(errors="replace") for uri in protobuf_values(state, _WORKSPACE_FIELD))


def _decoded_state(encoded: str) -> bytes:
    try:
        if encoded.startswith("~"):
            return base64.b64decode(encoded[1:])
        return bytes.fromhex(encoded)
    except ValueError:
        return b""


def protobuf_values(data: bytes, field: int) -> Iterator[bytes]:
    """Give each length-delimited value of a field in protobuf data. Stops where the data is damaged."""
    position = 0
    while position < len(data):
        tag, position = _read_varint(data, position)
        field_number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            _, position = _read_varint(data, position)
        elif wire_type == _LENGTH_DELIMITED:
            size, position = _read_varint(data, position)
            if field_number == field and position + size <= len(data):
                yield data[position : position + size]
            position += size
        else:
            position += _FIXED_SIZES.get(wire_type, len(data))


def _read_varint(data: bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and the position after it."""
    number = 0
    for index, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, start + index + 1
    return 0, len(data)
