"""A session as every OpenCode layout holds it: messages made of parts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, text_at, text_of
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
    **dict.fromkeys(("edit", "multiedit"), Changes("oldString", "newString")),
    "write": Changes(whole="content"),
    **dict.fromkeys(("apply_patch", "patch"), patches),
    "read": reads,
    **dict.fromkeys(("bash", "shell"), runs),
    **dict.fromkeys(("task", "subagent"), delegates),
}


class Said(NamedTuple):
    role: str
    info: Fields
    parts: list[object]


def data_folder(program: str) -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", program)


def transcript_of(
    agent: str, session: Fields, own: list[Said], subagents: Mapping[str, list[Said]], report: Report
) -> Transcript | None:
    cwd, title = absolute_path(text_at(session, "directory")), text_at(session, "title")
    threads = {name: list(_messages(said, cwd, report)) for name, said in subagents.items()}
    if not (messages := with_subagents(list(_messages(own, cwd, report)), threads)):
        return None
    last = own[-1].info if own else {}
    return Transcript(
        f"{agent}:{session['id']}",
        agent,
        messages,
        workspace=cwd,
        title=None if title.startswith("New session - ") else title or None,
        model=text_at(last, "modelID") or text_at(last, "model", "id") or None,
        created_at=instant(session.get("time_created") or at(session, "time", "created")),
        finished=last.get("finish") == "stop",
    )


def _messages(conversation: Iterable[Said], cwd: str | None, report: Report) -> Iterator[Message]:
    for role, info, parts in conversation:
        time, typed = (
            instant(at(info, "time", "created")),
            [part for part in parts if not at(part, "synthetic")],
        )
        if role == "user":
            text = text_at(info, "text") or text_of([part for part in typed if at(part, "type") == "text"])
            files = (absolute_path(text_at(part, "url")) for part in typed if at(part, "type") == "file")
            if text.strip():
                yield Message("user", text.strip(), time, touches=[Touch(f, "attached") for f in files if f])
        elif role == "assistant":
            folder = absolute_path(text_at(info, "path", "cwd")) or cwd
            yield from filter(None, (_part(part, folder, time) for part in typed))
        elif not role:
            report.skip("record of an unknown shape")


def _part(part: object, cwd: str | None, time: datetime | None) -> Message | None:
    kind, state, text = at(part, "type"), at(part, "state"), text_at(part, "text").strip()
    if kind in ("text", "reasoning") and text:
        return Message(
            "assistant" if kind == "text" else "thinking", text, instant(at(part, "time", "start")) or time
        )
    if kind != "tool":
        return None
    began = instant(at(state, "time", "start") or at(part, "time", "created")) or time
    call = Call.of(
        _TOOLS, text_at(part, "tool") or text_at(part, "name"), fields_at(state, "input"), cwd, began
    )
    if at(state, "status") in ("completed", "error"):
        output = text_of(
            at(state, "output") or at(state, "content") or at(state, "error", "message") or at(state, "error")
        )
        failed = at(state, "status") == "error" or bool(at(state, "metadata", "exit"))
        call.finish(
            output, failed=failed, time=instant(at(state, "time", "end") or at(part, "time", "completed"))
        )
    message = call.message
    if len(message.edits) == 1 and message.tool == "edit" and (diff := text_at(state, "metadata", "diff")):
        exact = edit_from_diff(message.edits[0].path, diff)
        message.edits = [exact] if exact.added or exact.removed else message.edits
    return message
