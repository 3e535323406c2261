"""Turning a session, as every OpenCode layout holds it, into a transcript."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.formats.loose_json import at, fields_at, text_of
from cursor_chat_history.readers.formats.patches import edit_from_diff
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import (
    Call,
    Changes,
    Tools,
    delegates,
    patches,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Touch, Transcript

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
_PLACEHOLDER_TITLE = "New session - "


def transcript_of(
    agent: str,
    session_id: str,
    session: wire.Session,
    own: list[wire.Record],
    subagents: Mapping[str, list[wire.Record]],
    report: Report,
) -> Transcript | None:
    """Make the transcript. Each record has its role and its parts, wherever its layout kept them."""
    cwd = absolute_path(session.directory)
    threads = {name: list(_messages(records, cwd, report)) for name, records in subagents.items()}
    messages = with_subagents(list(_messages(own, cwd, report)), threads)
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


def _messages(records: Iterable[wire.Record], cwd: str | None, report: Report) -> Iterator[Message]:
    for record in records:
        parts = [part for part in record.content if not part.synthetic]
        if record.role == "user":
            yield from _prompt(record, parts)
        elif record.role == "assistant":
            yield from _response(record, parts, absolute_path(record.path.cwd) or cwd)
        elif not record.role:
            report.skip("record of an unknown shape")


def _prompt(record: wire.Record, parts: list[wire.Part]) -> Iterator[Message]:
    text = record.text or "\n".join(part.text for part in parts if part.type == "text" and part.text)
    paths = [absolute_path(part.url) for part in parts if part.type == "file"]
    if text.strip():
        touches = [Touch(path, "attached") for path in paths if path]
        yield Message("user", text.strip(), instant(record.time.created), touches=touches)


def _response(record: wire.Record, parts: list[wire.Part], cwd: str | None) -> Iterator[Message]:
    time = instant(record.time.created)
    for part in parts:
        text = part.text.strip()
        if part.type == "text" and text:
            yield Message("assistant", text, instant(part.time.start) or time)
        elif part.type == "reasoning" and text:
            yield Message("thinking", text, instant(part.time.start) or time)
        elif part.type == "tool":
            yield _tool_message(part, cwd, time)


def _tool_message(part: wire.Part, cwd: str | None, time: datetime | None) -> Message:
    state = part.state
    started = instant(state.time.start or part.time.created) or time
    call = Call.of(_TOOLS, part.tool or part.name, fields_at(state.input), cwd, started)
    if state.status not in ("completed", "error"):
        return call.message

    output = text_of(state.output or state.content or at(state.error, "message") or state.error)
    failed = state.status == "error" or bool(state.metadata.exit)
    message = call.finish(output, failed=failed, time=instant(state.time.end or part.time.completed))
    if message.tool == "edit" and len(message.edits) == 1:
        exact = edit_from_diff(message.edits[0].path, state.metadata.diff)
        if exact.added or exact.removed:
            message.edits = [exact]
    return message
