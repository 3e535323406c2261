"""Copilot's event logs: `~/.copilot/session-state/<id>/events.jsonl`, and VS Code's transcripts."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec

from cursor_chat_history.readers.agents.copilot.vscode import window_storages
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.editor_folders import window_folders
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.loose_json import text_at
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import (
    Call,
    Changes,
    Tools,
    arguments_of,
    delegates,
    patches,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Transcript

_TOOLS: Tools = {
    "create": Changes(whole="file_text"),
    "edit": Changes("old_str", "new_str"),
    "create_file": Changes(whole="content"),
    "replace_string_in_file": Changes("oldString", "newString"),
    "insert_edit_into_file": Changes(new="code"),
    "apply_patch": patches,
    "view": reads,
    "read_file": reads,
    **dict.fromkeys(("bash", "powershell", "run_in_terminal"), runs),
    "task": delegates,
}
_BOOKKEEPING = (
    "session.",
    "system.",
    "assistant.",
    "subagent.",
    "tool.",
    "hook.",
    "permission.",
    "skill.",
    "abort",
)


class _Event(msgspec.Struct, rename="camel"):
    type: str
    data: dict[str, object] = {}
    timestamp: object = None
    agent_id: str | None = None


_EVENT = msgspec.json.Decoder(_Event)


def _load(session_id: str, file: SourceFile, report: Report) -> Transcript | None:
    transcript = Transcript(f"copilot:{session_id}", "copilot", [])
    transcript.workspace = next(iter(window_folders(Path(file.path).parents[2])), None)
    calls: dict[str, Call] = {}
    for event in read_lines(file.path, _EVENT, report):
        data, time, message = event.data, instant(event.timestamp), None
        if event.type == "session.start":
            transcript.workspace = absolute_path(text_at(data, "context", "cwd")) or transcript.workspace
            transcript.created_at = time
            transcript.branch = text_at(data, "context", "branch") or None
        elif event.type in ("user.message", "assistant.message"):
            is_typed = event.type == "user.message" and not event.agent_id
            message = Message("user" if is_typed else "assistant", text_at(data, "content").strip(), time)
            transcript.model = text_at(data, "model") or transcript.model
            transcript.finished = not (is_typed or event.agent_id or data.get("toolRequests"))
        elif event.type == "tool.execution_start":
            arguments = arguments_of(data.get("arguments"))
            call = Call.of(_TOOLS, text_at(data, "toolName"), arguments, transcript.workspace, time)
            calls[text_at(data, "toolCallId")], message = call, call.message
        elif event.type == "tool.execution_complete" and text_at(data, "toolCallId") in calls:
            output = text_at(data, "result", "content") or text_at(data, "error", "message")
            calls.pop(text_at(data, "toolCallId")).finish(output, failed=not data.get("success"), time=time)
        elif not event.type.startswith(_BOOKKEEPING):
            report.skip(UNKNOWN_TYPE)
        if message and (message.text or message.tool):
            message.subagent = event.agent_id
            transcript.messages.append(message)
    return transcript if transcript.messages else None


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    for file in files:
        path = Path(file.path)
        session_id = path.parent.name if path.name == "events.jsonl" else path.stem
        yield Job(f"copilot:{session_id}", fingerprint([file]), file.path, partial(_load, session_id, file))


def _places() -> list[Path]:
    return [Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot", "session-state")]


def _files(report: Report) -> Iterator[SourceFile]:
    yield from walk(_places()[0], (".jsonl",), 1, report)
    for window in window_storages(report):
        yield from walk(os.path.join(window, "GitHub.copilot-chat", "transcripts"), (".jsonl",), 0, report)


READER = Reader("copilot-cli", "Copilot CLI", 1, _places, _files, _jobs, "copilot")
