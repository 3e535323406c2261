"""Cursor's `state.vscdb`. Only named values are read: the same file holds its login tokens.

Every statement is run to its end before anything is handed out. An open read would stop Cursor from
emptying its log.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.formats.fitting import Shape, fit, fit_json
from cursor_chat_history.readers.formats.json_records import MAX_RECORD_BYTES
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at

REVIEWS = "codeBlockPartialInlineDiffFates"
"""The start of the keys of the rows that are each a `wire.Review`."""

_PAGE_ROWS = 50
_NEARBY_ROWS = 2000
# Enough of a record to tell that it is past the limit.
_VALUE = f"substr(CAST(value AS BLOB), 1, {MAX_RECORD_BYTES})"
_KEY = "iif(typeof(key) = 'text', key, '')"
_SUMS = "count(*), coalesce(sum(rowid), 0)"
_HEADER_COLUMNS = "SELECT name FROM pragma_table_info('composerHeaders')"


class Rows(NamedTuple):
    """It changes when one of some rows is added, deleted or replaced."""

    how_many: int
    sum_of_numbers: int
    last_number: int


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @cached_property
    def tables(self) -> set[str]:
        return {name for (name,) in self._connection.execute("SELECT name FROM sqlite_master")}

    def value(self, key: str) -> bytes | None:
        """One value of `cursorDiskKV`."""
        row = self._connection.execute(f"SELECT {_VALUE} FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def values(self, keys: Sequence[str]) -> Iterator[bytes | None]:
        """The value of each key, in order. A statement for each would spend its time taking the lock."""
        for start in range(0, len(keys), _PAGE_ROWS):
            page = keys[start : start + _PAGE_ROWS]
            query = f"SELECT key, {_VALUE} FROM cursorDiskKV WHERE key IN ({_placeholders(page)})"
            found = dict(self._connection.execute(query, page))
            yield from map(found.get, page)

    def rows_under(self, prefix: str) -> Iterator[tuple[str, bytes | None]]:
        """The rest of the key and the value, for each row whose key is `prefix:<rest>`."""
        query = f"""
            SELECT key, {_VALUE}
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

    def rows_in(self, prefix: str) -> Rows:
        """Sum up the rows whose key is `prefix:<rest>`, from the index alone."""
        query = f"SELECT {_SUMS}, coalesce(max(+rowid), 0) FROM cursorDiskKV WHERE key > ? AND key < ?"
        return Rows(*self._connection.execute(query, _key_range(prefix)).fetchone())

    def rows_below(self, row_number: int, prefix: str, rows: Rows) -> tuple[int, int]:
        """Count those of these rows that come before a row, and add up their numbers."""
        if rows.last_number - row_number > _NEARBY_ROWS:
            query = f"SELECT {_SUMS} FROM cursorDiskKV WHERE key > ? AND key < ? AND +rowid < ?"
            count, total = self._connection.execute(query, (*_key_range(prefix), row_number)).fetchone()
            return count, total
        query = f"SELECT {_SUMS} FROM cursorDiskKV WHERE +key > ? AND +key < ? AND rowid BETWEEN ? AND ?"
        later = self._connection.execute(query, (*_key_range(prefix), row_number, rows.last_number))
        count, total = later.fetchone()
        return rows.how_many - count, rows.sum_of_numbers - total

    def has_rows(self, prefix: str) -> bool:
        query = "SELECT 1 FROM cursorDiskKV WHERE key > ? AND key < ? LIMIT 1"
        return bool(self._connection.execute(query, _key_range(prefix)).fetchall())

    def last_values(self, prefix: str, rows: Rows, count: int) -> list[bytes]:
        """The values of the newest of these rows, oldest first. Any that lie far behind are left out."""
        query = f"""SELECT {_VALUE} FROM cursorDiskKV
            WHERE rowid BETWEEN ? AND ? AND +key > ? AND +key < ?
            ORDER BY rowid DESC LIMIT ?"""
        span = (rows.last_number - _NEARBY_ROWS, rows.last_number)
        found = self._connection.execute(query, (*span, *_key_range(prefix), min(count, rows.how_many)))
        return [value or b"" for (value,) in reversed(found.fetchall())]

    def row_number(self, key: str) -> int:
        rows = self._connection.execute("SELECT rowid FROM cursorDiskKV WHERE key = ?", (key,)).fetchall()
        return rows[0][0] if rows else 0

    def key_at(self, row_number: int) -> str:
        query = f"SELECT {_KEY} FROM cursorDiskKV WHERE rowid = ?"
        return "".join(key for (key,) in self._connection.execute(query, (row_number,)))

    def last_keys(self, count: int) -> list[tuple[int, str]]:
        """The number and key of each of the newest rows."""
        query = f"SELECT rowid, {_KEY} FROM cursorDiskKV ORDER BY rowid DESC LIMIT ?"
        return self._connection.execute(query, (count,)).fetchall()

    def keys_after(self, row_number: int, limit: int) -> list[str]:
        query = f"SELECT {_KEY} FROM cursorDiskKV WHERE rowid > ? LIMIT ?"
        return [key for (key,) in self._connection.execute(query, (row_number, limit))]

    def item(self, key: str, shape: type[Shape]) -> Shape:
        """One record of `ItemTable`, which is empty if it is not there."""
        if "ItemTable" not in self.tables:
            return shape()
        row = self._connection.execute(f"SELECT {_VALUE} FROM ItemTable WHERE key = ?", (key,)).fetchone()
        if not row:
            return shape()
        return fit_json(row[0], shape)

    def items(self, prefix: str) -> list[Fields]:
        """The records of `ItemTable` whose key starts with `prefix`."""
        query = f"SELECT {_VALUE} FROM ItemTable WHERE key >= ? AND key < ?"
        rows = self._connection.execute(query, (prefix, f"{prefix}\x7f")).fetchall()
        return [fields_at(value) for (value,) in rows]

    def header(self, composer_id: str) -> wire.Header | None:
        """The chat's row of `composerHeaders`. Older chats, and older versions, have none."""
        present = {name for (name,) in self._connection.execute(_HEADER_COLUMNS)}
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
