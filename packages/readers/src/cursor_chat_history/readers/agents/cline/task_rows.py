"""A task as its panel showed it (`ui_messages.json`), and which of its edits were allowed."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, list_at, text_at, text_of
from cursor_chat_history.readers.formats.patches import (
    edit_from_diff,
    edit_from_replacements,
    edits_from_patch,
    lines_of,
)
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call, editing, other, reads
from cursor_chat_history.store import Edit, Message, Role

_EDITS = (
    "editedExistingFile",
    "newFileCreated",
    "appliedDiff",
    "searchAndReplace",
    "insertContent",
    "fileDeleted",
)
_SPEAKERS: dict[str, Role] = {
    **dict.fromkeys(("task", "user_feedback"), "user"),
    **dict.fromkeys(("text", "completion_result", "followup", "plan_mode_respond"), "assistant"),
    "reasoning": "thinking",
}
_SEARCH = re.compile(r"^[<-]{3,} SEARCH>?[ \t]*\n(?::\w+:.*\n)*(?:-{7}\n)?", re.MULTILINE)
_DIVIDER = re.compile(r"^(?:={3,}|[>+]{3,} REPLACE>?)[ \t]*$\n?", re.MULTILINE)
_RESULT_HEAD = re.compile(r"\[(\w+) for '([^'\n]+)'[^\]\n]{0,200}\] Result:")
_NOT_EDITS = ("read_file", "list_files", "search_files", "execute_command", "list_code_definition_names")
_DENIED = re.compile(
    r"user denied this operation|rejected by the user|\"status\": ?\"denied\"", re.IGNORECASE
)
_FAILED = re.compile(r"tool execution failed|<error|unable to apply|\"status\": ?\"error\"", re.IGNORECASE)


def approvals(history: list[object]) -> dict[str, deque[bool]]:
    """For each file, in order, whether the user let an edit through. Failed ones were not asked."""
    results: list[tuple[str, str, str]] = []
    uses: dict[str, object] = {}
    for record in history:
        blocks = list_at(record, "content")
        uses |= {text_at(block, "id"): block for block in blocks if at(block, "type") == "tool_use"}
        for block in blocks:
            if use := uses.pop(text_at(block, "tool_use_id"), None):
                named = text_at(use, "input", "path") or text_at(use, "input", "file_path")
                results.append((text_at(use, "name"), named, text_of(at(block, "content"))))
        parts = _RESULT_HEAD.split(text_of(at(record, "content"))) if at(record, "role") == "user" else []
        results += zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    answers: dict[str, deque[bool]] = defaultdict(deque)
    for tool, path, result in results:
        if tool not in _NOT_EDITS and not _FAILED.search(result[:300]):
            answers[path].append(not _DENIED.search(result[:300]))
    return answers


def messages_of(
    rows: list[object], allowed: dict[str, deque[bool]], cwd: str | None, report: Report
) -> Iterator[Message]:
    last: Call | None = None
    for index, row in enumerate(rows):
        kind, text, time = (
            text_at(row, text_at(row, "type")),
            text_at(row, "text").strip(),
            instant(at(row, "ts")),
        )
        if not kind:
            report.skip("record of an unknown shape")
        elif at(row, "partial") or not text:
            continue
        elif kind in _SPEAKERS:
            asked = text_at(fields_at(text), "question") or text_at(fields_at(text), "response")
            yield Message("user" if index == 0 else _SPEAKERS[kind], asked or text, time)
        elif kind == "command":
            last = Call("execute_command", Attempt("shell", text.removesuffix("REQ_APP"), cwd=cwd), time)
            yield last.message
        elif kind == "tool":
            last = _tool_call(fields_at(text), at(row, "type") == "say", allowed, cwd, time)
            yield last.message
        elif kind == "command_output" and last and last.keeps_output:
            last.finish(f"{last.message.output}{text}\n")
        elif (
            kind == "diff_error" and last and last.message.edits and _names(text, last.message.edits[0].path)
        ):
            last.finish(failed=True)
        elif kind == "api_req_started":
            last = None


def _names(error: str, path: str) -> bool:
    """Cline's error is the file's name; Roo's is a sentence."""
    return " " in error or path.endswith(error)


def _tool_call(
    shown: Fields, unasked: bool, allowed: dict[str, deque[bool]], cwd: str | None, time: datetime | None
) -> Call:
    tool, named = text_at(shown, "tool"), text_at(shown, "path")
    path = absolute_path(named, cwd)
    if tool not in _EDITS or not path:
        call = Call(tool, (reads if tool == "readFile" else other)(shown, cwd), time)
        call.finish()
        return call
    call = Call(tool, editing([_edit(tool, path, text_at(shown, "diff") or text_at(shown, "content"))]), time)
    if answers := allowed.get(named) or allowed.get(path):
        call.finish(failed=not answers.popleft())
    elif unasked:
        call.finish()
    return call


def _edit(tool: str, path: str, change: str) -> Edit:
    if tool == "fileDeleted":
        return Edit(path, action="delete")
    if blocks := [_DIVIDER.split(block) for block in _SEARCH.split(change.replace("\r\n", "\n"))[1:]]:
        return edit_from_replacements(path, [(block[0], block[1]) for block in blocks if len(block) > 1])
    if patched := edits_from_patch(change, "/"):
        return replace(patched[0], path=path)
    if change.startswith("@@ ") or "\n@@ -" in change:
        return edit_from_diff(path, change)
    return Edit(path, lines_of(change), action="create" if tool == "newFileCreated" else "update")
