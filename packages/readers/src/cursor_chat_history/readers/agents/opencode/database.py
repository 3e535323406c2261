"""Reading the sessions in OpenCode's database, each with its subagents."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.agents.opencode.sessions import transcript_of
from cursor_chat_history.readers.agents.opencode.tables import Tables
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import each_database, read_only
from cursor_chat_history.readers.transcripts.subagents import descendants
from cursor_chat_history.store import Transcript


def jobs(agent: str, files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    return each_database(files, partial(_jobs_in, agent), report)


def _jobs_in(agent: str, path: Path, connection: sqlite3.Connection) -> Iterator[Job]:
    tables = Tables(connection)
    rows = tables.sessions()
    progress = tables.progress()
    sessions = {session_id: row.session for session_id, row in rows.items()}
    parents = {session_id: session.parent_id for session_id, session in sessions.items()}
    for session_id, subagent_ids in descendants(sessions, parents).items():
        family = (session_id, *subagent_ids)
        state = [(rows[member].time_updated, rows[member].title, progress.get(member)) for member in family]
        checksum = crc32(ascii(state).encode())
        load = partial(_load, agent, path, session_id, sessions[session_id], subagent_ids)
        yield Job(f"{agent}:{session_id}", f"{checksum:x}", str(path), load)


def _load(
    agent: str, path: Path, session_id: str, session: wire.Session, subagent_ids: list[str], report: Report
) -> Transcript | None:
    with read_only(path) as connection:
        tables = Tables(connection)
        own = tables.records(session_id, report)
        subagents = {child: tables.records(child, report) for child in subagent_ids}
    return transcript_of(agent, session_id, session, own, subagents, report)
