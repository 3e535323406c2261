"""Reading OpenCode's sessions, each with its subagents, from any of its three layouts.

Versions 1.x and 2.x use a SQLite file. Only its session tables are read: the same file holds credentials.
The oldest layout has a JSON file for every session, message and part, under `storage/`.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.edits import edit_from_diff
from cursor_chat_history.readers.formats.files import (
    Report,
    SourceFile,
    UnreadableSourceError,
    absolute_path,
    fingerprint,
    walk,
)
from cursor_chat_history.readers.formats.json_records import (
    Shape,
    at,
    fields_at,
    fit,
    fit_or_skip,
    instant,
    read_whole,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.sqlite_files import each_database, read_only
from cursor_chat_history.readers.locations import opencode_json_storage
from cursor_chat_history.readers.messages import IMAGE, descendants, note_tokens, prompt, with_subagents
from cursor_chat_history.readers.tools import (
    Call,
    EditTool,
    PlanDrafts,
    Tools,
    answer,
    delegates,
    exchange,
    patches,
    questions_in,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Role, Tokens, Touch, Transcript

_DATA_COLUMN = "CAST(coalesce(data, '') AS BLOB)"

_PLACEHOLDER_TITLE = "New session - "

_TOOLS: Tools = {
    "edit": EditTool("oldString", "newString"),
    "multiedit": EditTool("oldString", "newString"),
    "write": EditTool(whole="content"),
    "apply_patch": patches,
    "patch": patches,
    "read": reads,
    "bash": runs,
    "shell": runs,
    "task": delegates,
    "subagent": delegates,
}
_REJECTION = "The user rejected permission to use this specific tool call with the following feedback:"


class _SessionRow(NamedTuple):
    """The columns that we use of a session's row, as they are stored. One that this version lacks is None."""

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


def database_jobs(agent: str, files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each session in the databases that is no other's subagent."""
    return each_database(files, partial(_jobs_in_database, agent), report)


def json_files_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each session in the JSON files that is no other's subagent."""
    storage = opencode_json_storage()
    file_of = {Path(file.path).stem: file for file in files}
    sessions = _read_json_files(files, wire.Session, report)
    parents = {session_id: session.parent_id for session_id, session in sessions.items()}
    for session_id, subagent_ids in descendants(sessions, parents).items():
        family = [file_of[member] for member in (session_id, *subagent_ids)]
        load = partial(_load_from_json_files, storage, session_id, sessions[session_id], subagent_ids)
        yield Job(f"opencode:{session_id}", fingerprint(family), file_of[session_id].path, load)


# The SQLite layouts.


def _jobs_in_database(agent: str, path: Path, connection: sqlite3.Connection) -> Iterator[Job]:
    tables = _SessionTables(connection)
    rows = tables.sessions()
    progress = tables.progress()
    sessions = {session_id: row.session for session_id, row in rows.items()}
    parents = {session_id: session.parent_id for session_id, session in sessions.items()}
    for session_id, subagent_ids in descendants(sessions, parents).items():
        family = (session_id, *subagent_ids)
        state = [(rows[member].time_updated, rows[member].title, progress.get(member)) for member in family]
        checksum = crc32(ascii(state).encode())
        load = partial(_load_from_database, agent, path, session_id, sessions[session_id], subagent_ids)
        yield Job(f"{agent}:{session_id}", f"{checksum:x}", str(path), load)


def _load_from_database(
    agent: str, path: Path, session_id: str, session: wire.Session, subagent_ids: list[str], report: Report
) -> Transcript | None:
    with read_only(path) as connection:
        tables = _SessionTables(connection)
        own = tables.records(session_id, report)
        subagents = {child: tables.records(child, report) for child in subagent_ids}
    return _transcript_of(agent, session_id, session, own, subagents, report)


class _SessionTables:
    """Queries on the tables of sessions, messages and parts.

    An upgraded file keeps its 1.x tables, frozen, with the same ids. So the 2.x tables always win.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}

    def sessions(self) -> dict[str, _SessionRow]:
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
            return [replace(record, role=role) for role, record in _decode_rows(rows, wire.Record, report)]

        parts = defaultdict(list)
        rows = self._rows("part", session_id, label="message_id", order="id")
        for message_id, part in _decode_rows(rows, wire.Part, report):
            parts[message_id].append(part)
        rows = self._rows("message", session_id, label="id", order="time_created, id")
        records = _decode_rows(rows, wire.Record, report)
        return [replace(record, content=parts[message_id]) for message_id, record in records]

    def _session_rows(self, table: str) -> list[_SessionRow]:
        if table not in self._names:
            return []
        present = {
            name for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        }
        columns = ", ".join(column if column in present else "NULL" for column in _SessionRow._fields)
        return [_SessionRow(*row) for row in self._connection.execute(f"SELECT {columns} FROM {table}")]

    def _progress_in(self, table: str) -> dict[str, tuple[int, int]]:
        if table not in self._names:
            return {}
        rows = self._connection.execute(
            f"""
            SELECT totals.session_id, totals.row_count, {_DATA_COLUMN}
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
        query = f"SELECT {label}, {_DATA_COLUMN} FROM {table} WHERE session_id = ? ORDER BY {order}"
        return self._connection.execute(query, (session_id,)).fetchall()


def _decode_rows(
    rows: list[tuple[str, bytes]], shape: type[Shape], report: Report
) -> Iterator[tuple[str, Shape]]:
    for label, data in rows:
        record = fit_or_skip(data, shape, report)
        if record is not None:
            yield label, record


# The layout of JSON files.


def _load_from_json_files(
    storage: Path, session_id: str, session: wire.Session, subagent_ids: list[str], report: Report
) -> Transcript | None:
    subagents = {child: _records_in_json_files(storage, child, report) for child in subagent_ids}
    own = _records_in_json_files(storage, session_id, report)
    return _transcript_of("opencode", session_id, session, own, subagents, report)


def _records_in_json_files(storage: Path, session_id: str, report: Report) -> list[wire.Record]:
    """A session's messages, each with its parts."""
    records = []
    message_files = walk(storage / "message" / session_id, (".json",), 0, report)
    for message_id, record in _read_json_files(message_files, wire.Record, report).items():
        part_files = walk(storage / "part" / message_id, (".json",), 0, report)
        parts = _read_json_files(part_files, wire.Part, report)
        records.append(replace(record, content=list(parts.values())))
    return records


def _read_json_files(files: Iterable[SourceFile], shape: type[Shape], report: Report) -> dict[str, Shape]:
    """The record in each file, by the id that the file is named after, in the order of those ids."""
    records = {}
    for file in sorted(files):
        record = fit_or_skip(read_whole(file.path), shape, report)
        if record is not None:
            records[Path(file.path).stem] = record
    return records


# Turning the records of any layout into a transcript.


def _transcript_of(
    agent: str,
    session_id: str,
    session: wire.Session,
    own: list[wire.Record],
    subagents: Mapping[str, list[wire.Record]],
    report: Report,
) -> Transcript | None:
    """Make the transcript. Each record has its role and its parts, wherever its layout kept them."""
    cwd = absolute_path(session.directory)
    threads = {name: list(_thread_messages(records, cwd, report)) for name, records in subagents.items()}
    messages = with_subagents(list(_thread_messages(own, cwd, report)), threads)
    if not messages:
        return None
    last = own[-1] if own else wire.Record()
    has_title = session.title and not session.title.startswith(_PLACEHOLDER_TITLE)
    return Transcript(
        f"{agent}:{session_id}",
        agent,
        messages,
        workspace=cwd,
        title=session.title if has_title else None,
        model=last.model_id or last.model.id or None,
        created_at=instant(session.time.created),
        finished=last.finish == "stop",
    )


def _thread_messages(records: Iterable[wire.Record], cwd: str | None, report: Report) -> Iterator[Message]:
    drafts = PlanDrafts()
    for record in records:
        if record.role == "user":
            yield from _prompt_messages(record)
        elif record.role == "assistant":
            said = list(_response_messages(record, absolute_path(record.path.cwd) or cwd, drafts))
            note_tokens(said, _tokens(record.tokens))
            yield from said
        elif record.role == "compaction" and text_at(record.summary):
            yield Message("notice", text_at(record.summary).strip(), instant(record.time.created))
        elif not record.role:
            report.skip("record of an unknown shape")


def _tokens(usage: wire.Usage) -> Tokens:
    fresh = usage.input + usage.cache.write
    output = usage.output
    if usage.total != fresh + output + usage.cache.read:  # or else `output` has the reasoning in it
        output += usage.reasoning
    return Tokens(fresh, output, usage.cache.read)


def _prompt_messages(record: wire.Record) -> Iterator[Message]:
    time = instant(record.time.created)
    texts = [part for part in record.content if part.type == "text" and part.text]
    shown = [part for part in texts if not part.synthetic]
    files = [part for part in record.content if part.type == "file" and not part.synthetic]
    paths = [absolute_path(part.url) for part in files]
    touches = [Touch(path, "attached") for path in paths if path]

    text = (record.text or "\n".join(part.text for part in shown)).strip()
    if text:
        is_from_plugin = bool(shown) and all(part.ignored for part in shown)
        yield prompt(text, time, is_typed=not is_from_plugin, touches=touches)
    elif any(part.mime.startswith("image/") for part in (*files, *record.files)):
        yield prompt(IMAGE, time, touches=touches)
    elif texts and texts[0].synthetic and not files:  # such as the order to carry out a plan
        yield Message("notice", texts[0].text.strip(), time)


def _response_messages(record: wire.Record, cwd: str | None, drafts: PlanDrafts) -> Iterator[Message]:
    time = instant(record.time.created)
    speaker: Role = "notice" if record.summary is True else "assistant"
    for part in record.content:
        text = part.text.strip()
        if part.synthetic:
            continue
        if part.type == "text" and text:
            yield Message(speaker, text, instant(part.time.start) or time)
        elif part.type == "reasoning" and text:
            yield Message("thinking", text, instant(part.time.start) or time)
        elif part.type == "tool":
            yield from _tool_messages(part, cwd, drafts, time)


def _tool_messages(
    part: wire.Part, cwd: str | None, drafts: PlanDrafts, time: datetime | None
) -> Iterator[Message]:
    name = part.tool or part.name
    state = part.state
    arguments = fields_at(state.input)
    started = instant(state.time.start or part.time.created) or time
    ended = instant(state.time.end or part.time.completed)
    if name == "question":
        answers = ["\n".join(chosen) for chosen in state.metadata.answers]
        yield from exchange(name, questions_in(arguments), answers, started, ended)
        return

    if name == "plan_exit":
        call = Call(name, drafts.plan("/plans/"), started)
    else:
        call = Call.of(_TOOLS, name, arguments, cwd, started)
    if state.status in ("completed", "error"):
        _finish_call(call, state, ended)
        drafts.note(call)
    yield call.message
    if state.status == "error" and call.message.output.removeprefix("Error: ").startswith(_REJECTION):
        yield from answer(name, call.message.output.partition(_REJECTION)[2], ended)


def _finish_call(call: Call, state: wire.ToolState, time: datetime | None) -> None:
    output = text_of(state.output or state.content or at(state.error, "message") or state.error)
    failed = state.status == "error" or bool(state.metadata.exit)
    message = call.finish(output, failed=failed, time=time)
    if message.tool == "edit" and len(message.edits) == 1:
        exact = edit_from_diff(message.edits[0].path, state.metadata.diff)
        if exact.added or exact.removed:
            message.edits = [exact]
