"""Reading Cline's current store: `~/.cline/data/sessions/<id>/`, a description and lists of messages."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, by_folder, fingerprint
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.json_records import read_document
from cursor_chat_history.readers.formats.loose_json import (
    ANY_JSON,
    Fields,
    decoded,
    list_at,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report, UnreadableSourceError
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Call,
    Changes,
    Tools,
    arguments_of,
    delegates,
    patches,
)
from cursor_chat_history.store import Message, Role, Touch, Transcript

_THREAD_SUFFIX = ".messages.json"
_PROMPT_WRAPPER = re.compile(r"</?user_input(?: [^<>]{0,100})?>")
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


def _reads_files(arguments: Fields, cwd: str | None) -> Attempt:
    paths = []
    for file in list_at(arguments, "files") + list_at(arguments, "file_paths"):
        path = absolute_path(text_at(file, "path") or text_at(file), cwd)
        if path:
            paths.append(path)
    return Attempt("read", " ".join(paths), reads=paths)


def _runs_commands(arguments: Fields, cwd: str | None) -> Attempt:
    return Attempt("shell", text_of(arguments.get("commands")), cwd=cwd)


_TOOLS: Tools = {
    "editor": Changes("old_text", "new_text"),
    "apply_patch": patches,
    "read_files": _reads_files,
    "run_commands": _runs_commands,
    "spawn_agent": delegates,
}


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    for folder, parts in by_folder(files).items():
        yield Job(f"cline:{folder.name}", fingerprint(parts), str(folder), partial(_load, folder, parts))


def _load(folder: Path, files: list[SourceFile], report: Report) -> Transcript | None:
    session = _session(folder / f"{folder.name}.json")
    cwd = absolute_path(session.cwd or session.workspace_root)
    threads = {}
    for file in files:
        if file.path.endswith(_THREAD_SUFFIX):
            name = os.path.basename(file.path).removesuffix(_THREAD_SUFFIX)
            threads[name] = list(_messages(file.path, cwd, report))
    own = threads.pop(folder.name, [])
    messages = with_subagents(own, threads)
    if not messages:
        return None
    return Transcript(
        f"cline:{folder.name}",
        "cline",
        messages,
        workspace=absolute_path(session.workspace_root) or cwd,
        title=session.metadata.title or None,
        model=session.model or None,
        created_at=instant(session.started_at),
        finished=session.status == "completed",
    )


def _session(path: Path) -> wire.Session:
    if not path.exists():
        return wire.Session()
    return fit(read_document(str(path), ANY_JSON), wire.Session)


def _messages(path: str, cwd: str | None, report: Report) -> Iterator[Message]:
    thread = fit(read_document(path, ANY_JSON), wire.Thread)
    if thread.messages is None:
        raise UnreadableSourceError("unknown layout: it has no messages")
    calls: dict[str, Call] = {}
    for record in fit_each(thread.messages, wire.Record):
        if record.role in _ROLES:
            yield from _record_messages(record, calls, cwd)
        else:
            report.skip(UNKNOWN_TYPE)


def _record_messages(record: wire.Record, calls: dict[str, Call], cwd: str | None) -> Iterator[Message]:
    """The thoughts, words and calls in a record. A result completes its call, which waits in `calls`."""
    time = instant(record.ts)
    blocks = fit_each(record.content, wire.Block)
    for block in blocks:
        if block.thinking:
            yield Message("thinking", block.thinking, time)

    text = _PROMPT_WRAPPER.sub("", text_of(record.content)).strip()
    if text:
        paths = [absolute_path(block.path, cwd) for block in blocks if block.type == "file"]
        yield Message(
            _ROLES[record.role], text, time, touches=[Touch(path, "attached") for path in paths if path]
        )

    for block in blocks:
        if block.type == "tool_use":
            calls[block.id] = Call.of(_TOOLS, block.name, arguments_of(block.input), cwd, time)
            yield calls[block.id].message
        elif block.type == "tool_result" and block.tool_use_id in calls:
            _finish(calls.pop(block.tool_use_id), block, time)


def _finish(call: Call, block: wire.Block, time: datetime | None) -> None:
    content = block.content
    if isinstance(content, str):
        content = decoded(content)
    # A tool that takes several files or commands gives a result for each.
    results = fit_each(content, wire.ToolResult) or [fit(content, wire.ToolResult)]
    output = "\n".join(result.result or result.error for result in results).strip()
    failed = bool(block.is_error) or any(result.success is False for result in results)
    call.finish(output or text_of(block.content), failed=failed, time=time)
