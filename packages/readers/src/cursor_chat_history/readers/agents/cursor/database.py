"""Cursor's `state.vscdb`. Only named keys and key ranges are read: the same file holds its login tokens."""

import sqlite3
from collections.abc import Iterator, Sequence

from cursor_chat_history.readers.formats.json_records import MAX_RECORD_BYTES
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at

_PAGE = 50
# Enough of a record to tell that it is past the limit.
_VALUE = f"substr(CAST(value AS BLOB), 1, {MAX_RECORD_BYTES})"


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}

    def value(self, key: str) -> bytes | None:
        row = self._connection.execute(f"SELECT {_VALUE} FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def values(self, keys: Sequence[str]) -> Iterator[bytes | None]:
        """In the order asked. A statement for each would spend most of its time taking the file's lock."""
        for start in range(0, len(keys), _PAGE):
            page = keys[start : start + _PAGE]
            query = f"SELECT key, {_VALUE} FROM cursorDiskKV WHERE key IN ({','.join('?' * len(page))})"
            yield from map(dict(self._connection.execute(query, page)).get, page)

    def item(self, key: str) -> Fields:
        if "ItemTable" not in self.tables:
            return {}
        row = self._connection.execute(f"SELECT {_VALUE} FROM ItemTable WHERE key = ?", (key,)).fetchone()
        return fields_at(row[0]) if row else {}

    def items(self, prefix: str) -> list[Fields]:
        query = f"SELECT {_VALUE} FROM ItemTable WHERE key >= ? AND key < ?"
        return [fields_at(value) for (value,) in self._connection.execute(query, (prefix, f"{prefix}\x7f"))]

    def under(self, prefix: str) -> Iterator[tuple[str, bytes | None]]:
        """The rows whose key is `prefix:<rest>`, by their rest. In pages, so that no read stays open."""
        query = f"SELECT key, {_VALUE} FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY key LIMIT {_PAGE}"
        after, rows = f"{prefix}:", None
        while rows is None or len(rows) == _PAGE:
            rows = self._connection.execute(query, (after, f"{prefix};")).fetchall()
            for after, value in rows:
                yield after[len(prefix) + 1 :], value

    def row_numbers(self, prefix: str) -> list[int]:
        """From the index alone."""
        query = "SELECT group_concat(rowid) FROM cursorDiskKV WHERE key > ? AND key < ?"
        (numbers,) = self._connection.execute(query, (f"{prefix}:", f"{prefix};")).fetchone()
        return sorted(map(int, numbers.split(","))) if numbers else []

    def values_at(self, row_numbers: list[int]) -> list[bytes]:
        query = f"SELECT {_VALUE} FROM cursorDiskKV WHERE rowid IN ({','.join('?' * len(row_numbers))})"
        return [value or b"" for (value,) in self._connection.execute(query, row_numbers)]

    def header(self, composer_id: str) -> Fields:
        """The chat's row of `composerHeaders`, whichever columns this version has."""
        if "composerHeaders" not in self.tables:
            return {}
        try:
            found = self._connection.execute(
                "SELECT * FROM composerHeaders WHERE composerId = ?", (composer_id,)
            )
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
            return {}
        row = dict(zip((column[0] for column in found.description), found.fetchone() or (), strict=False))
        return {"workspaceId": row.get("workspaceId"), **fields_at(row, "value")}
