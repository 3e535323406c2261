"""OpenCode's SQLite file, 1.x and 2.x. Only session tables are read: the same file holds credentials."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.formats.fitting import Shape, fit, fit_or_skip
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError

_DATA = "CAST(coalesce(data, '') AS BLOB)"


class SessionRow(NamedTuple):
    """The columns that we use, as they are stored. One that this version lacks is None."""

    id: object
    parent_id: object
    directory: object
    title: object
    time_created: object
    time_updated: object

    @property
    def session(self) -> wire.Session:
        fields = {
            "parentID": self.parent_id,
            "directory": self.directory,
            "title": self.title,
            "time": {"created": self.time_created},
        }
        return fit(fields, wire.Session)


class Tables:
    """An upgraded file keeps its 1.x tables, frozen, with the same ids. So the 2.x tables always win."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}

    def sessions(self) -> dict[str, SessionRow]:
        if self._names and not self._names & {"session", "session_v2"}:
            raise UnreadableSourceError("unknown layout: it has no session table")
        rows = [*self._session_rows("session"), *self._session_rows("session_v2")]
        return {row.id: row for row in rows if isinstance(row.id, str)}

    def progress(self) -> dict[str, tuple[int, int]]:
        """Each session's count of rows, and a checksum of the last, which is updated in place."""
        return self._progress_in("part") | self._progress_in("session_message")

    def records(self, session_id: str, report: Report) -> list[wire.Record]:
        """A session's messages, each with its role and its parts."""
        rows = self._rows("session_message", session_id, label="type", order="seq")
        if rows:
            return [replace(record, role=role) for role, record in _decoded(rows, wire.Record, report)]

        parts = defaultdict(list)
        rows = self._rows("part", session_id, label="message_id", order="id")
        for message_id, part in _decoded(rows, wire.Part, report):
            parts[message_id].append(part)
        rows = self._rows("message", session_id, label="id", order="time_created, id")
        records = _decoded(rows, wire.Record, report)
        return [replace(record, content=parts[message_id]) for message_id, record in records]

    def _session_rows(self, table: str) -> list[SessionRow]:
        if table not in self._names:
            return []
        present = {
            name for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        }
        columns = ", ".join(column if column in present else "NULL" for column in SessionRow._fields)
        return [SessionRow(*row) for row in self._connection.execute(f"SELECT {columns} FROM {table}")]

    def _progress_in(self, table: str) -> dict[str, tuple[int, int]]:
        if table not in self._names:
            return {}
        rows = self._connection.execute(
            f"""
            SELECT totals.session_id, totals.row_count, {_DATA}
            FROM (
                SELECT session_id, count(*) AS row_count, max(rowid) AS last_row
                FROM {table}
                GROUP BY session_id
            ) AS totals
            JOIN {table} ON {table}.rowid = totals.last_row
            """
        )
        return {session_id: (row_count, crc32(data)) for session_id, row_count, data in rows}

    def _rows(self, table: str, session_id: str, *, label: str, order: str) -> list[tuple[str, bytes]]:
        """A session's rows in one table: the column `label`, and the JSON."""
        if table not in self._names:
            return []
        query = f"SELECT {label}, {_DATA} FROM {table} WHERE session_id = ? ORDER BY {order}"
        return self._connection.execute(query, (session_id,)).fetchall()


def _decoded(
    rows: list[tuple[str, bytes]], shape: type[Shape], report: Report
) -> Iterator[tuple[str, Shape]]:
    for label, data in rows:
        record = fit_or_skip(data, shape, report)
        if record is not None:
            yield label, record
