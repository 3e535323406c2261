"""Reading Copilot's event logs: `~/.copilot/session-state/<id>/events.jsonl`, and VS Code's transcripts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.editor_windows import window_folders
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.json_records import read_lines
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
from cursor_chat_history.store import Message, Role, Transcript

_TOOLS: Tools = {
    "create": Changes(whole="file_text"),
    "edit": Changes("old_str", "new_str"),
    "create_file": Changes(whole="content"),
    "replace_string_in_file": Changes("oldString", "newString"),
    "insert_edit_into_file": Changes(new="code"),
    "apply_patch": patches,
    "view": reads,
    "read_file": reads,
    "bash": runs,
    "powershell": runs,
    "run_in_terminal": runs,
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
_EVENT = msgspec.json.Decoder(wire.Event)


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    for file in files:
        path = Path(file.path)
        session_id = path.parent.name if path.name == "events.jsonl" else path.stem
        conversation_id = f"copilot:{session_id}"
        yield Job(conversation_id, fingerprint([file]), file.path, partial(_load, conversation_id, file.path))


def _load(conversation_id: str, path: str, report: Report) -> Transcript | None:
    # A transcript that VS Code wrote is in the storage of its window.
    workspace = next(iter(window_folders(Path(path).parents[2])), None)
    transcript = Transcript(conversation_id, "copilot", [], workspace=workspace)
    calls: dict[str, Call] = {}
    for event in read_lines(path, _EVENT, report):
        if event.type == "session.start":
            _start_session(transcript, event)
        elif event.type in ("user.message", "assistant.message"):
            _add_message(transcript, event)
        elif event.type == "tool.execution_start":
            _start_call(transcript, event, calls)
        elif event.type == "tool.execution_complete":
            _finish_call(event, calls)
        elif not event.type.startswith(_BOOKKEEPING):
            report.skip(UNKNOWN_TYPE)
    transcript.messages = [message for message in transcript.messages if message.text or message.tool]
    return transcript if transcript.messages else None


def _start_session(transcript: Transcript, event: wire.Event) -> None:
    context = fit(event.data, wire.SessionStart).context
    transcript.workspace = absolute_path(context.cwd) or transcript.workspace
    transcript.branch = context.branch or None
    transcript.created_at = instant(event.timestamp)


def _add_message(transcript: Transcript, event: wire.Event) -> None:
    said = fit(event.data, wire.ChatMessage)
    # A subagent's prompt was written by its parent, not by a person.
    is_prompt = event.type == "user.message" and not event.agent_id
    role: Role = "user" if is_prompt else "assistant"
    time = instant(event.timestamp)
    transcript.messages.append(Message(role, said.content.strip(), time, subagent=event.agent_id))
    transcript.model = said.model or transcript.model
    transcript.finished = not (is_prompt or event.agent_id or said.tool_requests)


def _start_call(transcript: Transcript, event: wire.Event, calls: dict[str, Call]) -> None:
    start = fit(event.data, wire.ToolStart)
    arguments = arguments_of(start.arguments)
    call = Call.of(_TOOLS, start.tool_name, arguments, transcript.workspace, instant(event.timestamp))
    call.message.subagent = event.agent_id
    calls[start.tool_call_id] = call
    transcript.messages.append(call.message)


def _finish_call(event: wire.Event, calls: dict[str, Call]) -> None:
    end = fit(event.data, wire.ToolEnd)
    call = calls.pop(end.tool_call_id, None)
    if call:
        output = end.result.content or end.error.message
        call.finish(output, failed=not end.success, time=instant(event.timestamp))
