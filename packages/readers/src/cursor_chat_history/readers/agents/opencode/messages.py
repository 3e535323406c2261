"""Turning OpenCode's records into messages."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from cursor_chat_history.readers.agents.common.prompts import IMAGE, prompt
from cursor_chat_history.readers.agents.common.tokens import note_tokens
from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.formats.loose_json import at, fields_at, text_at, text_of
from cursor_chat_history.readers.formats.patches import edit_from_diff
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.plan_drafts import Drafts
from cursor_chat_history.readers.transcripts.questions import answer, exchange, questions_in
from cursor_chat_history.readers.transcripts.tool_calls import (
    Call,
    Changes,
    Tools,
    delegates,
    patches,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Role, Tokens, Touch

_TOOLS: Tools = {
    "edit": Changes("oldString", "newString"),
    "multiedit": Changes("oldString", "newString"),
    "write": Changes(whole="content"),
    "apply_patch": patches,
    "patch": patches,
    "read": reads,
    "bash": runs,
    "shell": runs,
    "task": delegates,
    "subagent": delegates,
}
_REJECTION = "The user rejected permission to use this specific tool call with the following feedback:"


def messages_of(records: Iterable[wire.Record], cwd: str | None, report: Report) -> Iterator[Message]:
    drafts = Drafts()
    for record in records:
        if record.role == "user":
            yield from _prompt(record)
        elif record.role == "assistant":
            said = list(_response(record, absolute_path(record.path.cwd) or cwd, drafts))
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


def _prompt(record: wire.Record) -> Iterator[Message]:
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


def _response(record: wire.Record, cwd: str | None, drafts: Drafts) -> Iterator[Message]:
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
    part: wire.Part, cwd: str | None, drafts: Drafts, time: datetime | None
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
        _finish(call, state, ended)
        drafts.note(call)
    yield call.message
    if state.status == "error" and call.message.output.removeprefix("Error: ").startswith(_REJECTION):
        yield from answer(name, call.message.output.partition(_REJECTION)[2], ended)


def _finish(call: Call, state: wire.ToolState, time: datetime | None) -> None:
    output = text_of(state.output or state.content or at(state.error, "message") or state.error)
    failed = state.status == "error" or bool(state.metadata.exit)
    message = call.finish(output, failed=failed, time=time)
    if message.tool == "edit" and len(message.edits) == 1:
        exact = edit_from_diff(message.edits[0].path, state.metadata.diff)
        if exact.added or exact.removed:
            message.edits = [exact]
