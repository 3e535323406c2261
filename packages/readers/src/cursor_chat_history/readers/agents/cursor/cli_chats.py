"""Cursor's command-line agent: `chats/<md5 of the folder>/<id>/store.db`, a tree of blobs."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import places, protobuf
from cursor_chat_history.readers.agents.cursor.agent_text import TOOLS, prompt_in, reply_in
from cursor_chat_history.readers.agents.cursor.workspaces import workspaces_in
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, by_folder, fingerprint, walk
from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, list_at, text_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report, UnreadableSourceError
from cursor_chat_history.readers.formats.sqlite_files import read_only
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import descendants, with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import Call, arguments_of
from cursor_chat_history.store import Message, Transcript

_WORKSPACE = re.compile(r"^Workspace Path: (.+)$", re.MULTILINE)
_FAILURE = re.compile(
    r"\s*(?:error|failed|rejected|the string to replace was not found|exit code: [1-9])", re.IGNORECASE
)
_BLOB_ID_BYTES = 32


def _meta(connection: sqlite3.Connection) -> Fields:
    row = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    try:
        return fields_at(bytes.fromhex(row[0] or "")) if row else {}
    except ValueError:
        raise UnreadableSourceError("unknown layout: its meta row is not hexadecimal") from None


def _blob(connection: sqlite3.Connection, blob_id: str) -> bytes:
    row = connection.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (blob_id,)).fetchone()
    return row[0] or b"" if row else b""


def _records(connection: sqlite3.Connection, root: bytes) -> list[Fields]:
    """The root lists the messages in order; rows that it does not list are abandoned branches."""
    archives = (
        _blob(connection, a.hex()) if len(a) == _BLOB_ID_BYTES else a
        for a in protobuf.values(root, protobuf.COMPACTED_FIELD)
    )
    ids: list[bytes] = []
    for part in (*archives, root):
        earlier = set(ids)
        ids += (blob for blob in protobuf.values(part, protobuf.MESSAGES_FIELD) if blob not in earlier)
    return [fields_at(_blob(connection, blob_id.hex())) for blob_id in ids]


def _messages(records: list[Fields], workspace: str | None, report: Report) -> Iterator[Message | None]:
    calls: dict[str, Call] = {}
    for record in records:
        role, content = record.get("role"), record.get("content")
        if role == "user":
            yield prompt_in(text_of(content))
        elif role == "assistant" and isinstance(content, str):
            yield reply_in(content)
        elif role in ("assistant", "tool"):
            yield from (_part(part, calls, workspace) for part in list_at(content))
        elif role != "system":
            report.skip(UNKNOWN_TYPE)


def _part(part: object, calls: dict[str, Call], workspace: str | None) -> Message | None:
    kind, call_id, text = at(part, "type"), text_at(part, "toolCallId"), text_at(part, "text")
    if kind == "tool-call":
        calls[call_id] = Call.of(
            TOOLS, text_at(part, "toolName"), arguments_of(at(part, "args")), workspace, None
        )
        return calls[call_id].message
    if kind == "tool-result" and (call := calls.pop(call_id, None)):
        output = text_of(at(part, "result"))
        call.finish(output, failed=bool(at(part, "isError") or _FAILURE.match(output)))
    return Message("thinking", text) if kind == "reasoning" and text else reply_in(text)


def _one(files: list[SourceFile], report: Report) -> Transcript:
    folder = Path(files[0].path).parent
    beside = fields_at((folder / "meta.json").read_bytes()) if (folder / "meta.json").is_file() else {}
    with read_only(folder / "store.db") as connection:
        meta = _meta(connection)
        root = _blob(connection, text_at(meta, "latestRootBlobId"))
        records = _records(connection, root)
    told = (
        _WORKSPACE.search(text_of(record.get("content")))
        for record in records
        if record.get("role") == "user"
    )
    workspace = (
        absolute_path(text_at(beside, "cwd"))
        or next(iter(workspaces_in(root)), None)
        or next((absolute_path(found[1].strip()) for found in told if found), None)
    )
    title = text_at(meta, "name") or text_at(beside, "title")
    return Transcript(
        folder.name,
        "cursor",
        [message for message in _messages(records, workspace, report) if message],
        workspace=workspace,
        title=title if title not in ("", "New Agent") else None,
        model=text_at(meta, "lastUsedModel") or None,
        created_at=instant(meta.get("createdAt")) or instant(beside.get("createdAtMs")),
        updated_at=instant(beside.get("updatedAtMs")) or max(file.modified_at for file in files),
    )


def _load(own: list[SourceFile], subagents: dict[str, list[SourceFile]], report: Report) -> Transcript | None:
    transcript = _one(own, report)
    threads = {name: _one(files, report).messages for name, files in subagents.items()}
    transcript.messages = with_subagents(transcript.messages, threads)
    return transcript if transcript.messages else None


def _parent(folder: Path) -> str:
    try:
        with read_only(folder / "store.db") as connection:
            return text_at(_meta(connection), "subagentInfo", "parentAgentId")
    except (sqlite3.Error, UnreadableSourceError):
        return ""  # loading it reports the cause


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    folders = by_folder(files)
    chats = {folder.name: parts for folder, parts in folders.items()}
    parents = {folder.name: _parent(folder) for folder in folders}
    for chat_id, subagent_ids in descendants(chats, parents).items():
        own, subagents = chats[chat_id], {child: chats[child] for child in subagent_ids}
        parts = [*own, *(file for files in subagents.values() for file in files)]
        yield Job(chat_id, fingerprint(parts), own[0].path, partial(_load, own, subagents))


def _places() -> list[Path]:
    return [folder / "chats" for folder in places.cli_folders()]


def _files(report: Report) -> Iterator[SourceFile]:
    for place in _places():
        yield from (file for file in walk(place, ("store.db", "store.db-wal"), 2, report) if file.size)


READER = Reader("cursor-cli", "Cursor CLI", 1, _places, _files, _jobs, "cursor", richness=2)
