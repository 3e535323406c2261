"""Turning a task, as its panel showed it in `ui_messages.json`, into messages."""

from collections.abc import Iterable

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.agents.cline.approvals import Approvals
from cursor_chat_history.readers.agents.cline.task_tools import tool_call
from cursor_chat_history.readers.agents.common.prompts import IMAGE, prompt
from cursor_chat_history.readers.agents.common.tokens import note_tokens
from cursor_chat_history.readers.formats.fitting import fit_json
from cursor_chat_history.readers.formats.loose_json import fields_at
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.questions import answer, exchange, questions_in
from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call
from cursor_chat_history.store import Message, Role, Tokens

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


def messages_of(
    rows: Iterable[wire.Row], approvals: Approvals, cwd: str | None, report: Report
) -> list[Message]:
    panel = _Panel(approvals, cwd)
    for index, row in enumerate(rows):
        if not row.kind:
            report.skip("record of an unknown shape")
        elif not row.partial:
            panel.add(row, is_first=index == 0)
    panel.end_request()
    return panel.messages


class _Panel:
    """The messages so far, and what the meaning of the next row depends on."""

    def __init__(self, approvals: Approvals, cwd: str | None) -> None:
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
            self._add_words(row, text)
        elif row.kind == "command":
            attempt = Attempt("shell", text.removesuffix("REQ_APP"), cwd=self._cwd)
            self._add_call(row, Call("execute_command", attempt, instant(row.ts)))
        elif row.kind == "tool":
            self._add_call(row, tool_call(row, self._approvals, self._cwd))
        elif row.kind == "api_req_started":
            self.end_request()
            self._request = fit_json(text, wire.ApiRequest)
        elif self._last_call:
            _note_result(self._last_call, row.kind, text)

    def end_request(self) -> None:
        """Give the tokens of a call of the model to what it produced."""
        note_tokens(self.messages[self._request_start :], _tokens(self._request))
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

    def _add_words(self, row: wire.Row, text: str) -> None:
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


def _tokens(request: wire.ApiRequest) -> Tokens:
    """Cline counts the input apart from the cache. Later versions of its forks count all of it."""
    in_cache = request.cache_reads + request.cache_writes
    if request.api_protocol and request.tokens_in >= in_cache:
        return Tokens(request.tokens_in - request.cache_reads, request.tokens_out, request.cache_reads)
    return Tokens(request.tokens_in + request.cache_writes, request.tokens_out, request.cache_reads)


def _note_result(call: Call, kind: str, text: str) -> None:
    """Add to a call what a later row tells of it."""
    if kind == "command_output" and call.keeps_output:
        call.finish(f"{call.message.output}{text}\n")
    elif kind == "diff_error" and call.message.edits:
        is_sentence = " " in text  # Roo's error is a sentence; Cline's is the file's name
        if is_sentence or call.message.edits[0].path.endswith(text):
            call.finish(failed=True)
