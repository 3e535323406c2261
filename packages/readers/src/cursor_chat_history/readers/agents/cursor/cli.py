"""Reading the chats of Cursor's command-line agent.

Each chat has a folder with a `store.db`, which keeps the messages as a tree of blobs.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.database import (
    COMPACTED_FIELD,
    MESSAGES_FIELD,
    protobuf_values,
    workspaces_in,
)
from cursor_chat_history.readers.agents.cursor.messages import cli_answers
from cursor_chat_history.readers.agents.cursor.transcripts import QUESTION_TOOL, TOOLS, prompt_in, reply_in
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import (
    UNKNOWN_TYPE,
    Report,
    SourceFile,
    UnreadableSourceError,
    absolute_path,
    by_folder,
    fingerprint,
)
from cursor_chat_history.readers.formats.json_records import fit_each, fit_json, instant, text_of
from cursor_chat_history.readers.formats.sqlite_files import read_only
from cursor_chat_history.readers.messages import descendants, mark_subagent_prompts, with_subagents
from cursor_chat_history.readers.tools import Call, arguments_of, exchange, questions_in
from cursor_chat_history.store import Message, Transcript

_STATED_WORKSPACE = re.compile(r"^Workspace Path: (.+)$", re.MULTILINE)
_FAILURE = re.compile(
    r"\s*(?:error|failed|rejected|the string to replace was (?:not found|found multiple)|exit code: [1-9])",
    re.IGNORECASE,
)

_BLOB_ID_BYTES = 32


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each chat that is no other's subagent."""
    folders = by_folder(files)
    chats = {folder.name: parts for folder, parts in folders.items()}
    parents = {folder.name: _parent_id(folder) for folder in folders}
    for chat_id, subagent_ids in descendants(chats, parents).items():
        own = chats[chat_id]
        subagents = {child: chats[child] for child in subagent_ids}
        family = [file for member in (chat_id, *subagent_ids) for file in chats[member]]
        yield Job(chat_id, fingerprint(family), own[0].path, partial(_load, own, subagents))


def _parent_id(folder: Path) -> str:
    try:
        with read_only(folder / "store.db") as connection:
            return _read_meta(connection).subagent_info.parent_agent_id
    except (sqlite3.Error, UnreadableSourceError):
        return ""  # loading it reports the cause


def _load(own: list[SourceFile], subagents: dict[str, list[SourceFile]], report: Report) -> Transcript | None:
    transcript = _read_chat(own, report)
    threads = {name: _read_chat(files, report).messages for name, files in subagents.items()}
    transcript.messages = with_subagents(transcript.messages, threads)
    return transcript if transcript.messages else None


def _read_chat(files: list[SourceFile], report: Report) -> Transcript:
    folder = Path(files[0].path).parent
    meta_file = _read_meta_file(folder / "meta.json")
    with read_only(folder / "store.db") as connection:
        meta = _read_meta(connection)
        root = _read_blob(connection, meta.latest_root_blob_id)
        records = _read_records(connection, root)
    workspace = (
        absolute_path(meta_file.cwd) or next(iter(workspaces_in(root)), None) or _stated_workspace(records)
    )
    title = meta.name or meta_file.title
    messages = [message for message in _record_messages(records, workspace, report) if message]
    if meta.subagent_info.parent_agent_id:
        mark_subagent_prompts(messages)
    return Transcript(
        folder.name,
        "cursor",
        messages,
        workspace=workspace,
        title=None if title in ("", "New Agent") else title,
        model=meta.last_used_model or None,
        created_at=instant(meta.created_at) or instant(meta_file.created_at_ms),
        updated_at=instant(meta_file.updated_at_ms) or max(file.modified_at for file in files),
    )


def _stated_workspace(records: list[wire.AgentMessage]) -> str | None:
    """The folder that was named to the model as its workspace."""
    for record in records:
        if record.role == "user":
            stated = _STATED_WORKSPACE.search(text_of(record.content))
            if stated:
                return absolute_path(stated[1].strip())
    return None


# The chat's files.


def _read_meta_file(path: Path) -> wire.CliMetaFile:
    if not path.is_file():
        return wire.CliMetaFile()
    return fit_json(path.read_bytes(), wire.CliMetaFile)


def _read_meta(connection: sqlite3.Connection) -> wire.CliMeta:
    row = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    if not row:
        return wire.CliMeta()
    try:
        data = bytes.fromhex(row[0] or "")
    except ValueError:
        raise UnreadableSourceError("unknown layout: its meta row is not hexadecimal") from None
    return fit_json(data, wire.CliMeta)


def _read_blob(connection: sqlite3.Connection, blob_id: str) -> bytes:
    """One blob, which is empty if it is not there."""
    row = connection.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (blob_id,)).fetchone()
    if not row:
        return b""
    return row[0] or b""


def _read_records(connection: sqlite3.Connection, root: bytes) -> list[wire.AgentMessage]:
    """The messages that the root lists, after those that were compacted. Others are abandoned branches."""
    message_lists = []
    for compacted in protobuf_values(root, COMPACTED_FIELD):
        if len(compacted) == _BLOB_ID_BYTES:
            message_lists.append(_read_blob(connection, compacted.hex()))
        else:
            message_lists.append(compacted)
    message_lists.append(root)

    blob_ids: list[bytes] = []
    for message_list in message_lists:
        earlier = set(blob_ids)
        listed = protobuf_values(message_list, MESSAGES_FIELD)
        blob_ids += [blob_id for blob_id in listed if blob_id not in earlier]
    return [fit_json(_read_blob(connection, blob_id.hex()), wire.AgentMessage) for blob_id in blob_ids]


# Turning records into messages.


def _record_messages(
    records: list[wire.AgentMessage], workspace: str | None, report: Report
) -> Iterator[Message | None]:
    calls: dict[str, Call] = {}
    for index, record in enumerate(records):
        if record.role == "user":
            has_image = any(part.type == "image" for part in fit_each(record.content, wire.CliPart))
            yield prompt_in(text_of(record.content), has_image=has_image)
        elif record.role == "assistant" and isinstance(record.content, str):
            yield reply_in(record.content)
        elif record.role in ("assistant", "tool"):
            for part in fit_each(record.content, wire.CliPart):
                if part.type == "tool-call" and part.tool_name == QUESTION_TOOL:
                    yield from _question_messages(part, records[index + 1 :])
                else:
                    yield _part_message(part, calls, workspace)
        elif record.role != "system":
            report.skip(UNKNOWN_TYPE)


def _question_messages(call: wire.CliPart, later: list[wire.AgentMessage]) -> Iterator[Message]:
    """The questions that a call asked, with the answers from its result among the later records."""
    parts = (part for record in later for part in fit_each(record.content, wire.CliPart))
    result = next((part.result for part in parts if part.tool_call_id == call.tool_call_id), None)
    arguments = arguments_of(call.args)
    return exchange(call.tool_name, questions_in(arguments), cli_answers(arguments, text_of(result)))


def _part_message(part: wire.CliPart, calls: dict[str, Call], workspace: str | None) -> Message | None:
    """The call, thought or reply in a part. A result completes its call, which waits in `calls`."""
    if part.type == "tool-call":
        call = Call.of(TOOLS, part.tool_name, arguments_of(part.args), workspace, None)
        calls[part.tool_call_id] = call
        return call.message
    if part.type == "tool-result" and part.tool_call_id in calls:
        output = text_of(part.result)
        calls.pop(part.tool_call_id).finish(output, failed=bool(part.is_error or _FAILURE.match(output)))
    if part.type == "reasoning" and part.text:
        return Message("thinking", part.text)
    return reply_in(part.text)
