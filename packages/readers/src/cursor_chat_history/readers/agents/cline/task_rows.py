"""Turning a task, as its panel showed it in `ui_messages.json`, into messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.agents.cline.approvals import Approvals
from cursor_chat_history.readers.formats.fitting import fit, fit_json
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import fields_at
from cursor_chat_history.readers.formats.patches import (
    edit_from_diff,
    edit_from_replacements,
    edits_from_patch,
)
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call, editing, other, reads
from cursor_chat_history.store import Edit, Message, Role

_EDIT_TOOLS = (
    "editedExistingFile",
    "newFileCreated",
    "appliedDiff",
    "searchAndReplace",
    "insertContent",
    "fileDeleted",
)
_SPEAKERS: dict[str, Role] = {
    "task": "user",
    "user_feedback": "user",
    "text": "assistant",
    "completion_result": "assistant",
    "followup": "assistant",
    "plan_mode_respond": "assistant",
    "reasoning": "thinking",
}
_SEARCH = re.compile(r"^[<-]{3,} SEARCH>?[ \t]*\n(?::\w+:.*\n)*(?:-{7}\n)?", re.MULTILINE)
_DIVIDER = re.compile(r"^(?:={3,}|[>+]{3,} REPLACE>?)[ \t]*$\n?", re.MULTILINE)


def messages_of(
    rows: Iterable[wire.Row], approvals: Approvals, cwd: str | None, report: Report
) -> Iterator[Message]:
    last_call: Call | None = None
    for index, row in enumerate(rows):
        text = row.text.strip()
        if not row.kind:
            report.skip("record of an unknown shape")
        elif row.partial or not text:
            continue
        elif row.kind in _SPEAKERS:
            # The prompt that opens a task is saved as `text`, like a reply.
            role = "user" if index == 0 else _SPEAKERS[row.kind]
            asked = fit_json(text, wire.Question)
            yield Message(role, asked.question or asked.response or text, instant(row.ts))
        elif row.kind == "command":
            attempt = Attempt("shell", text.removesuffix("REQ_APP"), cwd=cwd)
            last_call = Call("execute_command", attempt, instant(row.ts))
            yield last_call.message
        elif row.kind == "tool":
            last_call = _tool_call(row, approvals, cwd)
            yield last_call.message
        elif row.kind == "api_req_started":
            last_call = None
        elif last_call:
            _note_result(last_call, row.kind, text)


def _note_result(call: Call, kind: str, text: str) -> None:
    """Add to a call what a later row tells of it."""
    if kind == "command_output" and call.keeps_output:
        call.finish(f"{call.message.output}{text}\n")
    elif kind == "diff_error" and call.message.edits:
        is_sentence = " " in text  # Roo's error is a sentence; Cline's is the file's name
        if is_sentence or call.message.edits[0].path.endswith(text):
            call.finish(failed=True)


def _tool_call(row: wire.Row, approvals: Approvals, cwd: str | None) -> Call:
    arguments = fields_at(row.text.strip())
    shown = fit(arguments, wire.ShownTool)
    path = absolute_path(shown.path, cwd)
    if shown.tool not in _EDIT_TOOLS or not path:
        describe = reads if shown.tool == "readFile" else other
        call = Call(shown.tool, describe(arguments, cwd), instant(row.ts))
        call.finish()
        return call

    call = Call(shown.tool, editing([_edit(shown, path)]), instant(row.ts))
    answers = approvals.get(shown.path) or approvals.get(path)
    if answers:
        call.finish(failed=not answers.popleft())
    elif row.type == "say":  # it needed no approval
        call.finish()
    return call


def _edit(shown: wire.ShownTool, path: str) -> Edit:
    """The change, which is given as search-and-replace blocks, a patch, a diff or the whole file."""
    if shown.tool == "fileDeleted":
        return Edit(path, action="delete")
    change = shown.diff or shown.content
    blocks = [_DIVIDER.split(block) for block in _SEARCH.split(change.replace("\r\n", "\n"))[1:]]
    if blocks:
        return edit_from_replacements(path, [(block[0], block[1]) for block in blocks if len(block) > 1])
    patched = edits_from_patch(change, "/")
    if patched:
        return replace(patched[0], path=path)
    if change.startswith("@@ ") or "\n@@ -" in change:
        return edit_from_diff(path, change)
    if shown.tool == "newFileCreated":
        return Edit(path, lines_of(change), action="create")
    return Edit(path, lines_of(change))
