"""Turning Gemini CLI's records into messages."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import PureWindowsPath

from cursor_chat_history.readers.agents.common.tokens import note_tokens
from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.agents.gemini_cli.log import Log, shown_text
from cursor_chat_history.readers.agents.gemini_cli.prompts import prompts_in
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import fields_at, text_at
from cursor_chat_history.readers.formats.patches import edit_from_diff
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.plan_drafts import Drafts
from cursor_chat_history.readers.transcripts.questions import answer, exchange, questions_in
from cursor_chat_history.readers.transcripts.tool_calls import (
    Call,
    Changes,
    Tools,
    delegates,
    first_text,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Tokens

_TOOLS: Tools = {
    "write_file": Changes(whole="content"),
    "replace": Changes(),
    "read_file": reads,
    "run_shell_command": runs,
    "invoke_agent": delegates,
}
_STATUS_LINES = ("info", "warning", "error")
_PLAN_FEEDBACK = "Feedback: "


def messages_of(log: Log, workspace: str | None, report: Report) -> list[Message]:
    """Every message of the chat, with those that were rewound marked as undone."""
    summaries = defaultdict(list)
    for summary, follows in log.compactions.values():
        summaries[follows].append(Message("notice", shown_text(summary), instant(summary.timestamp)))
    drafts = Drafts()
    messages = summaries.pop("", [])
    for record_id, record in log.records.items():
        said = list(_record_messages(record, workspace, drafts, report))
        if record.tokens:
            note_tokens(said, _tokens(record.tokens))
        for message in (*said, *summaries.get(record_id, ())):
            message.undone = record_id in log.undone
            messages.append(message)
    return messages


def _tokens(usage: wire.Usage) -> Tokens:
    return Tokens(usage.input - usage.cached + usage.tool, usage.output + usage.thoughts, usage.cached)


def _record_messages(
    record: wire.Record, workspace: str | None, drafts: Drafts, report: Report
) -> Iterator[Message]:
    if record.type == "user":
        yield from prompts_in(record)
    elif record.type == "gemini":
        yield from _response(record, workspace, drafts)
    elif record.type not in _STATUS_LINES:
        report.skip(UNKNOWN_TYPE)


def _response(record: wire.Record, workspace: str | None, drafts: Drafts) -> Iterator[Message]:
    time = instant(record.timestamp)
    thoughts = [f"{thought.subject}: {thought.description}" for thought in record.thoughts]
    if thoughts:
        yield Message("thinking", "\n".join(thoughts), time)
    text = shown_text(record)
    if text:
        yield Message("assistant", text, time)
    for tool_call in record.tool_calls:
        if tool_call.name == "ask_user":
            yield from _questions(tool_call, time)
        elif tool_call.name == "exit_plan_mode":
            yield from _plan(tool_call, drafts, time)
        else:
            yield _tool_message(tool_call, workspace, drafts, time)


def _questions(tool_call: wire.ToolCall, time: datetime | None) -> Iterator[Message]:
    questions = questions_in(fields_at(tool_call.args))
    by_position = fields_at(_output_of(tool_call)).get("answers")
    answers = [text_at(by_position, str(position)) for position in range(len(questions))]
    return exchange(tool_call.name, questions, answers, time, instant(tool_call.timestamp))


def _plan(tool_call: wire.ToolCall, drafts: Drafts, time: datetime | None) -> Iterator[Message]:
    path = first_text(fields_at(tool_call.args), ("plan_filename", "plan_path"))
    file_name = PureWindowsPath(path).name  # it splits at either kind of slash
    call = Call(tool_call.name, drafts.plan(f"/{file_name}", fallback=path), time)
    verdict = text_at(tool_call.result_display)
    ended_at = instant(tool_call.timestamp)
    yield call.finish(failed=not verdict.startswith("Plan approved"), time=ended_at)
    if verdict.startswith(_PLAN_FEEDBACK):
        yield from answer(tool_call.name, verdict.removeprefix(_PLAN_FEEDBACK), ended_at)


def _tool_message(
    tool_call: wire.ToolCall, workspace: str | None, drafts: Drafts, time: datetime | None
) -> Message:
    changed = fit(tool_call.result_display, wire.ChangedFile)
    arguments = dict(fields_at(tool_call.args))
    if changed.file_path:
        arguments["file_path"] = changed.file_path

    call = Call.of(_TOOLS, tool_call.name, arguments, workspace, time)
    failed = tool_call.status != "success"
    message = call.finish(_output_of(tool_call), failed=failed, time=instant(tool_call.timestamp))
    drafts.note(call)
    if message.edits and changed.file_diff:
        asked = message.edits[0]
        message.edits = [edit_from_diff(asked.path, changed.file_diff, asked.action)]
    return message


def _output_of(tool_call: wire.ToolCall) -> str:
    """What the tool gave, without what hooks added and the tags that warn the model of it."""
    responses = [result.function_response.response for result in tool_call.result]
    output = "\n".join(response.output or response.error for response in responses)
    if "<hook_context>" in output:
        output = tagged_text.without(output, "hook_context")
    if output.startswith("<untrusted_context>"):
        output = tagged_text.inside(output, "untrusted_context") or ""
    return output.removeprefix("Output: ")
