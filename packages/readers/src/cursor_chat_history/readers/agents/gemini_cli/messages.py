"""Turning Gemini CLI's records into messages."""

from collections.abc import Iterator
from datetime import datetime

from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.agents.gemini_cli.log import Log, shown_text
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import fields_at
from cursor_chat_history.readers.formats.patches import edit_from_diff
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Call, Changes, Tools, delegates, reads, runs
from cursor_chat_history.store import Message

_TOOLS: Tools = {
    "write_file": Changes(whole="content"),
    "replace": Changes(),
    "read_file": reads,
    "run_shell_command": runs,
    "invoke_agent": delegates,
}
_NOT_PROMPTS = ("/", "?", "<session_context>", "<hook_context>")
_NOTICES = ("info", "warning", "error")


def messages_of(log: Log, workspace: str | None, report: Report) -> list[Message]:
    """Every message of the chat, with those that were rewound marked as undone."""
    messages = []
    for record_id, record in log.records.items():
        for message in _record_messages(record, workspace, report):
            message.undone = record_id in log.undone
            messages.append(message)
    return messages


def _record_messages(record: wire.Record, workspace: str | None, report: Report) -> Iterator[Message]:
    time = instant(record.timestamp)
    text = shown_text(record)
    if record.type == "user":
        if text and not text.startswith(_NOT_PROMPTS):
            yield Message("user", text, time)
    elif record.type == "gemini":
        thoughts = [f"{thought.subject}: {thought.description}" for thought in record.thoughts]
        if thoughts:
            yield Message("thinking", "\n".join(thoughts), time)
        if text:
            yield Message("assistant", text, time)
        for tool_call in record.tool_calls:
            yield _tool_message(tool_call, workspace, time)
    elif record.type not in _NOTICES:
        report.skip(UNKNOWN_TYPE)


def _tool_message(tool_call: wire.ToolCall, workspace: str | None, time: datetime | None) -> Message:
    changed = fit(tool_call.result_display, wire.ChangedFile)
    arguments = dict(fields_at(tool_call.args))
    if changed.file_path:
        arguments["file_path"] = changed.file_path
    responses = [result.function_response.response for result in tool_call.result]
    output = "\n".join(response.output or response.error for response in responses)

    call = Call.of(_TOOLS, tool_call.name, arguments, workspace, time)
    failed = tool_call.status != "success"
    message = call.finish(output.removeprefix("Output: "), failed=failed, time=instant(tool_call.timestamp))
    if message.edits and changed.file_diff:
        asked = message.edits[0]
        message.edits = [edit_from_diff(asked.path, changed.file_diff, asked.action)]
    return message
