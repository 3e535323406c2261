"""OpenCode's SQLite file, 1.x and 2.x. Only session tables are read: the same file holds credentials."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

from cursor_chat_history.readers.agents.opencode.sessions import Said, data_folder, transcript_of
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, walk
from cursor_chat_history.readers.formats.json_records import parse_or_skip
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT, Fields, list_at, text_at
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.sqlite_files import database_files, each_database
from cursor_chat_history.readers.transcripts.subagents import descendants
from cursor_chat_history.store import Transcript

_DATA = "CAST(coalesce(data, '') AS BLOB)"


class _Sessions:
    def __init__(self, agent: str, path: Path, connection: sqlite3.Connection) -> None:
        self._agent, self._path, self._connection = agent, path, connection
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        self._second_layout = self._ends("session_message")

    def jobs(self) -> Iterator[Job]:
        if self._tables and not self._tables & {"session", "session_v2"}:
            raise UnreadableSourceError("unknown layout: it has no session table")
        # An upgraded file keeps its 1.x tables, frozen, with the same ids.
        sessions = self._sessions("session") | self._sessions("session_v2")
        ends = self._ends("part") | self._second_layout
        parents = {key: text_at(session, "parent_id") for key, session in sessions.items()}
        for key, subagents in descendants(sessions, parents).items():
            state = [
                (sessions[m].get("time_updated"), sessions[m].get("title"), ends.get(m))
                for m in (key, *subagents)
            ]
            checksum = f"{crc32(ascii(state).encode()):x}"
            yield Job(
                f"{self._agent}:{key}",
                checksum,
                str(self._path),
                partial(self._load, sessions[key], subagents),
            )

    def _sessions(self, table: str) -> dict[str, Fields]:
        if table not in self._tables:
            return {}
        found = self._connection.execute(f"SELECT * FROM {table}")
        rows = (dict(zip((column[0] for column in found.description), row, strict=True)) for row in found)
        return {text_at(row, "id"): row for row in rows}

    def _ends(self, table: str) -> dict[str, tuple[int, int]]:
        """Each session's count of rows, and a checksum of the last, which is updated in place."""
        if table not in self._tables:
            return {}
        ends = f"SELECT session_id, count(*) AS size, max(rowid) AS last FROM {table} GROUP BY session_id"
        rows = self._connection.execute(
            f"SELECT e.session_id, size, {_DATA} FROM ({ends}) e JOIN {table} t ON t.rowid = last"
        )
        return {session: (count, crc32(data)) for session, count, data in rows}

    def _load(self, session: Fields, subagents: list[str], report: Report) -> Transcript | None:
        threads = {child: self._said(child, report) for child in subagents}
        return transcript_of(
            self._agent, session, self._said(text_at(session, "id"), report), threads, report
        )

    def _said(self, session: str, report: Report) -> list[Said]:
        def rows(label: str, table: str, order: str) -> Iterator[tuple[str, Fields]]:
            query = f"SELECT {label}, {_DATA} FROM {table} WHERE session_id = ? ORDER BY {order}"
            for name, data in (
                self._connection.execute(query, (session,)).fetchall() if table in self._tables else ()
            ):
                if (record := parse_or_skip(data, ANY_OBJECT, report)) is not None:
                    yield name, record

        if session in self._second_layout:
            return [
                Said(role, info, list_at(info, "content"))
                for role, info in rows("type", "session_message", "seq")
            ]
        parts: dict[str, list[object]] = defaultdict(list)
        for message, part in rows("message_id", "part", "id"):
            parts[message].append(part)
        return [
            Said(text_at(info, "role"), info, parts[key])
            for key, info in rows("id", "message", "time_created, id")
        ]


def _reader(agent: str, label: str) -> Reader:
    def places() -> list[Path]:
        chosen = os.environ.get(f"{agent.upper()}_DB")
        return [data_folder(agent), *([data_folder(agent) / chosen] if chosen else [])]

    def files(report: Report) -> set[SourceFile]:
        folder, *chosen = places()
        paths = [*map(str, chosen), *(file.path for file in walk(folder, (".db",), 0, report))]
        return {file for path in paths for file in database_files(path, report)}

    def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
        return each_database(
            files, lambda path, connection: _Sessions(agent, path, connection).jobs(), report
        )

    return Reader(agent, label, 1, places, files, jobs, agent, richness=1)


READERS = (_reader("opencode", "OpenCode"), _reader("kilo", "Kilo Code"))
