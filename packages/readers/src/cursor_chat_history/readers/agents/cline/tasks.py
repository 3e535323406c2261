"""Reading the task folders of older Cline, Roo Code and Kilo Code.

The messages come from `ui_messages.json`, whose rows are what the agent's panel showed. Which edits the user
allowed shows only in what the model was sent afterwards, so that history is read too.
"""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.agents.cline.sessions import newest_folders
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.edits import edit_from_diff, edit_from_replacements, edits_from_patch
from cursor_chat_history.readers.formats.files import Report, SourceFile, absolute_path, fingerprint
from cursor_chat_history.readers.formats.json_records import (
    ANY_JSON,
    decoded,
    fields_at,
    fit,
    fit_each,
    fit_json,
    instant,
    read_document,
    read_whole,
    text_of,
)
from cursor_chat_history.readers.locations import CLINE_TASK_HISTORY, CLINE_TASK_ROWS
from cursor_chat_history.readers.messages import IMAGE, note_tokens, prompt
from cursor_chat_history.readers.tools import (
    Attempt,
    Call,
    answer,
    editing,
    exchange,
    first_text,
    other,
    questions_in,
    reads,
)
from cursor_chat_history.store import Edit, Message, Role, Tokens, Transcript
from cursor_chat_history.store.code_lines import lines_of

_STATED_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.+?)\) Files")

_SPEAKERS: dict[str, Role] = {
    "text": "assistant",
    "completion_result": "assistant",
    "plan_mode_respond": "assistant",
    "reasoning": "thinking",
    "subtask_result": "notice",
    "condense": "notice",
    "condense_context": "notice",
}
_QUESTION_TOOL = "ask_followup_question"

_EDIT_TOOLS = (
    "editedExistingFile",
    "newFileCreated",
    "appliedDiff",
    "searchAndReplace",
    "insertContent",
    "fileDeleted",
)
_SEARCH_MARKER = re.compile(r"^[<-]{3,} SEARCH>?[ \t]*\n(?::\w+:.*\n)*(?:-{7}\n)?", re.MULTILINE)
_BLOCK_DIVIDER = re.compile(r"^(?:={3,}|[>+]{3,} REPLACE>?)[ \t]*$\n?", re.MULTILINE)

_Approvals: TypeAlias = dict[str, deque[bool]]
"""For each file by its absolute path, in order, whether the user let an edit through."""

_RESULT_HEADING = re.compile(r"\[(\w+) for '([^'\n]+)'[^\]\n]{0,200}\] Result:")
_NOT_EDITS = ("read_file", "list_files", "search_files", "execute_command", "list_code_definition_names")
_DENIED = re.compile(
    r"user denied this (?:patch )?operation|rejected by the user|\"status\": ?\"denied\"", re.IGNORECASE
)
_FAILED = re.compile(r"tool execution failed|<error|unable to apply|\"status\": ?\"error\"", re.IGNORECASE)
_VERDICT_LENGTH = 300  # what follows may be the file's own text


class _ToolResult(NamedTuple):
    tool: str
    paths: list[str]
    text: str


def jobs(agent: str, files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each task folder that has its panel's rows."""
    with_rows = {os.path.dirname(file.path) for file in files if file.path.endswith(CLINE_TASK_ROWS)}
    tasks = newest_folders(file for file in files if os.path.dirname(file.path) in with_rows)
    for folder, parts in tasks.items():
        yield Job(f"{agent}:{folder.name}", fingerprint(parts), str(folder), partial(_load, agent, folder))


def _load(agent: str, folder: Path, report: Report) -> Transcript | None:
    rows = fit_each(read_document(str(folder / CLINE_TASK_ROWS), ANY_JSON), wire.Row)
    history = fit_each(_optional_json(folder / CLINE_TASK_HISTORY), wire.Record)
    item = fit(_optional_json(folder / "history_item.json"), wire.HistoryItem)
    cwd = absolute_path(item.workspace or _indexed_workspace(folder) or _stated_workspace(history))
    messages = _row_messages(rows, _approvals_in(history, cwd), cwd, report)
    if not messages:
        return None
    if item.parent_task_id and messages[0].role == "user":
        messages[0].role = "notice"  # the brief that the parent task wrote
    finished = "completion_result" in (rows[-1].ask, rows[-1].say)
    return Transcript(f"{agent}:{folder.name}", agent, messages, workspace=cwd, finished=finished)


def _optional_json(path: Path) -> object:
    if not path.exists():
        return None
    return decoded(read_whole(str(path)))


def _indexed_workspace(task: Path) -> str | None:
    """The task's folder according to Cline's index of all its tasks."""
    index = task.parents[1] / "state" / "taskHistory.json"
    if not index.exists():
        return None
    status = index.stat()
    return _workspaces_by_task(SourceFile(str(index), status.st_size, status.st_mtime_ns)).get(task.name)


@lru_cache(maxsize=8)
def _workspaces_by_task(index: SourceFile) -> dict[str, str]:
    """Read the index, once for all the tasks. Its size and time are in the key, so a change is seen."""
    items = fit_each(decoded(read_whole(index.path)), wire.HistoryItem)
    return {item.id: item.cwd_on_task_initialization for item in items}


def _stated_workspace(history: list[wire.Record]) -> str | None:
    """The folder that was named to the model with the first prompt."""
    if not history:
        return None
    stated = _STATED_FOLDER.search(text_of(history[0].content))
    return stated[1] if stated else None


# The panel's rows.


def _row_messages(
    rows: Iterable[wire.Row], approvals: _Approvals, cwd: str | None, report: Report
) -> list[Message]:
    builder = _MessageBuilder(approvals, cwd)
    for index, row in enumerate(rows):
        if not row.kind:
            report.skip("record of an unknown shape")
        elif not row.partial:
            builder.add(row, is_first=index == 0)
    builder.end_request()
    return builder.messages


class _MessageBuilder:
    """Turns a task's rows into messages, keeping the state that the next row's meaning depends on."""

    def __init__(self, approvals: _Approvals, cwd: str | None) -> None:
        self.messages: list[Message] = []
        self._approvals = approvals
        self._cwd = cwd
        self._last_call: Call | None = None
        self._waiting_tool: str | None = None
        """The question or call that the user's next words would answer."""
        self._request = wire.ApiRequest()
        self._request_start = 0

    def add(self, row: wire.Row, *, is_first: bool) -> None:
        text = (row.text or row.context_condense.summary).strip()
        if row.type == "ask":
            self._waiting_tool = None
        # The prompt that opens a task is saved as `text`, like a reply.
        if row.kind in ("task", "user_feedback") or (is_first and row.kind == "text"):
            self._add_prompt(row, text)
        elif not text:
            return
        elif row.kind == "followup":
            self._add_question(row, text)
        elif row.kind in _SPEAKERS:
            self._add_speech(row, text)
        elif row.kind == "command":
            attempt = Attempt("shell", text.removesuffix("REQ_APP"), cwd=self._cwd)
            self._add_call(row, Call("execute_command", attempt, instant(row.ts)))
        elif row.kind == "tool":
            self._add_call(row, _tool_call(row, self._approvals, self._cwd))
        elif row.kind == "api_req_started":
            self.end_request()
            self._request = fit_json(text, wire.ApiRequest)
        elif self._last_call:
            _note_result(self._last_call, row.kind, text)

    def end_request(self) -> None:
        """Give the tokens of a call of the model to what it produced."""
        note_tokens(self.messages[self._request_start :], _request_tokens(self._request))
        self._request_start = len(self.messages)
        self._last_call = None
        self._waiting_tool = None

    def _add_prompt(self, row: wire.Row, text: str) -> None:
        if not text and row.images:
            text = IMAGE
        if self._waiting_tool:
            self.messages += answer(self._waiting_tool, text, instant(row.ts))
        elif text:
            self.messages.append(prompt(text, instant(row.ts)))
        self._waiting_tool = None

    def _add_question(self, row: wire.Row, text: str) -> None:
        time = instant(row.ts)
        selected = fit_json(text, wire.Question).selected
        questions = questions_in(fields_at(text) or {"question": text})
        self.messages += exchange(_QUESTION_TOOL, questions, [selected], time, time)
        if not selected:
            self._waiting_tool = _QUESTION_TOOL

    def _add_speech(self, row: wire.Row, text: str) -> None:
        time = instant(row.ts)
        offered = fit_json(text, wire.Question)
        self.messages.append(Message(_SPEAKERS[row.kind], offered.question or offered.response or text, time))
        if row.kind == "plan_mode_respond":
            self.messages += answer(row.kind, offered.selected, time)

    def _add_call(self, row: wire.Row, call: Call) -> None:
        self.messages.append(call.message)
        self._last_call = call
        is_allowed = row.type == "say" or row.is_answered or call.message.edits
        if not is_allowed:
            self._waiting_tool = call.message.tool


def _request_tokens(request: wire.ApiRequest) -> Tokens:
    """Count a request's tokens.

    Cline counts the input apart from the cache. Later versions of its forks count all of it.
    """
    in_cache = request.cache_reads + request.cache_writes
    if request.api_protocol and request.tokens_in >= in_cache:
        return Tokens(request.tokens_in - request.cache_reads, request.tokens_out, request.cache_reads)
    return Tokens(request.tokens_in + request.cache_writes, request.tokens_out, request.cache_reads)


def _note_result(call: Call, kind: str, text: str) -> None:
    """Add to a call the output or the failure that a later row reports."""
    if kind == "command_output" and call.keeps_output:
        call.finish(f"{call.message.output}{text}\n")
    elif kind == "diff_error" and call.message.edits:
        is_sentence = " " in text  # Roo's error is a sentence; Cline's is the file's name
        if is_sentence or call.message.edits[0].path.endswith(text):
            call.finish(failed=True)


def _tool_call(row: wire.Row, approvals: _Approvals, cwd: str | None) -> Call:
    """Turn a `tool` row into a call, with the lines that it changed. An edit uses up its file's approval."""
    arguments = fields_at(row.text.strip())
    shown = fit(arguments, wire.ShownTool)
    path = absolute_path(shown.path, cwd)
    if shown.tool not in _EDIT_TOOLS or not path:
        describe = reads if shown.tool == "readFile" else other
        call = Call(shown.tool, describe(arguments, cwd), instant(row.ts))
        call.finish()
        return call

    call = Call(shown.tool, editing([_edit_of(shown, path)]), instant(row.ts))
    answers = approvals.get(path)
    if answers:
        is_allowed = answers.popleft() or row.is_answered
        call.finish(refused=not is_allowed)
    elif row.type == "say" or row.is_answered:  # what is only said needed no approval
        call.finish()
    return call


def _edit_of(shown: wire.ShownTool, path: str) -> Edit:
    """The change, which is given as search-and-replace blocks, a patch, a diff or the whole file."""
    if shown.tool == "fileDeleted" or shown.diff.startswith("File will be deleted: "):
        return Edit(path, action="delete")
    change = shown.diff or shown.content
    blocks = [_BLOCK_DIVIDER.split(block) for block in _SEARCH_MARKER.split(change.replace("\r\n", "\n"))[1:]]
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


# Approvals, from the model's history.


def _approvals_in(history: Iterable[wire.Record], cwd: str | None) -> _Approvals:
    """Collect the user's answers to edits. One that failed has none, since the user was never asked."""
    answers: _Approvals = defaultdict(deque)
    for result in _tool_results(history, cwd):
        verdict = result.text[:_VERDICT_LENGTH]
        if result.tool not in _NOT_EDITS and not _FAILED.search(verdict):
            for path in result.paths:
                answers[absolute_path(path, cwd) or path].append(not _DENIED.search(verdict))
    return answers


def _tool_results(history: Iterable[wire.Record], cwd: str | None) -> Iterator[_ToolResult]:
    """Each tool's result, whether it is a block of its own or text under a heading."""
    calls: dict[str, wire.Block] = {}
    for record in history:
        blocks = fit_each(record.content, wire.Block)
        calls |= {block.id: block for block in blocks if block.type == "tool_use"}
        for block in blocks:
            if block.tool_use_id in calls:
                call = calls.pop(block.tool_use_id)
                yield _ToolResult(call.name, _paths_in(call, cwd), text_of(block.content))
        if record.role == "user":
            pieces = _RESULT_HEADING.split(text_of(record.content))
            for tool, path, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
                yield _ToolResult(tool, [path], text)


def _paths_in(call: wire.Block, cwd: str | None) -> list[str]:
    """The files that a call would change. A patch has one result for all of its files."""
    arguments = fields_at(call.input)
    if call.name == "apply_patch":
        return [edit.path for edit in edits_from_patch(first_text(arguments, ("patch", "input")), cwd)]
    return [first_text(arguments, ("path", "file_path", "absolutePath"))]
