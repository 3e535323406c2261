"""Turning Codex's tool calls into messages.

One call can be recorded twice: by the model's items, and by a more exact event.
"""

import re
from collections import deque
from dataclasses import dataclass
from datetime import datetime

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.formats.edits import edit_from_diff, edits_from_patch
from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.formats.json_records import Fields, fields_at, fit, list_at, text_at, text_of
from cursor_chat_history.readers.formats.text import STRING, string_value
from cursor_chat_history.readers.tools import (
    Attempt,
    Call,
    Tools,
    delegates,
    editing,
    patches,
    question_message,
    runs,
)
from cursor_chat_history.store import Edit, Message
from cursor_chat_history.store.code_lines import lines_of

_PATCH_COMMAND = re.compile(r"""\s*(?:cd\s+["']?([^\n&"']+?)["']?\s*&&\s*)?apply_?patch\b""")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_PATCHED = "Success. Updated the following files"
_RECENT_CALLS = 21
_QUESTION_TOOL = "request_user_input"
_MCP_PREFIX = "mcp__"
_NOTE_MARK = "user_note: "

_SCRIPT_TOOL = "exec"

_STRING_OR_COMMAND = re.compile(
    rf"""{STRING}|tools\.(?:exec_command|shell_command)\(\s*+\{{((?:{STRING}|[^{{}}"'`])*+)\}}"""
)
_ARGUMENT = re.compile(rf"""(?:^|,)\s*+["']?(\w++)["']?\s*+:\s*+({STRING})\s*+(?=,|\Z)|{STRING}""")
_STRING = re.compile(STRING)


def _runs_or_patches(arguments: Fields, cwd: str | None) -> Attempt:
    """Describe a call of a shell tool, through which the model may also call `apply_patch`."""
    attempt = runs(arguments, cwd)
    patching = _PATCH_COMMAND.match(attempt.text)
    if not patching:
        return attempt
    words = arguments.get("command")
    patch = text_at(words[-1]) if isinstance(words, list) else attempt.text
    folder = absolute_path(patching[1], attempt.cwd) or attempt.cwd
    return editing(edits_from_patch(patch, folder))


_TOOLS: Tools = {
    "exec_command": _runs_or_patches,
    "shell_command": _runs_or_patches,
    "shell": _runs_or_patches,
    "container.exec": _runs_or_patches,
    "local_shell": _runs_or_patches,
    "apply_patch": patches,
    "spawn_agent": delegates,
}


@dataclass
class _Script:
    """A call of the `exec` tool, whose JavaScript calls the other tools.

    Events report most of those calls. None reports a patch that failed, and the older dialect has none for
    commands, so these are read from the script where it spells them out.
    """

    source: str
    cwd: str | None
    time: datetime | None
    has_command_events: bool = False

    def commands(self) -> list[Fields]:
        """List the arguments of each command that it spells out."""
        found = (_literal_arguments(call[1]) for call in _STRING_OR_COMMAND.finditer(self.source) if call[1])
        return [arguments for arguments in found if arguments.get("cmd") or arguments.get("command")]

    def last_patch(self) -> str:
        """Give the last patch that it spells out, if any."""
        texts = [string_value(literal) or "" for literal in _STRING.findall(self.source)]
        return next((text for text in reversed(texts) if text.lstrip().startswith("*** Begin Patch")), "")


class CallTracker:
    """Pairs a thread's calls with their results. A method gives a message when it meets a new call."""

    def __init__(self) -> None:
        self._unanswered: dict[str, Call] = {}
        self._recent: deque[Call] = deque(maxlen=_RECENT_CALLS)
        self._ended_by_event: set[Call] = set()
        self._running: dict[str, Call] = {}
        self._questions: dict[str, Fields] = {}
        self._scripts: dict[str, _Script] = {}

    def begin(
        self, item: wire.ToolCall, arguments: Fields, cwd: str | None, time: datetime | None
    ) -> Message | None:
        """Take a call from the model's items."""
        if item.name == "write_stdin":  # a long command goes on, and its output comes here
            running = self._running.get(str(arguments.get("session_id")))
            if running:
                self._unanswered[item.call_id] = running
            return None
        if item.name == _SCRIPT_TOOL and "input" in arguments:  # the calls that it makes are the messages
            self._scripts[item.call_id] = _Script(text_at(arguments, "input"), cwd, time)
            return None
        if item.name == _QUESTION_TOOL:
            self._questions[item.call_id] = arguments
            return question_message(item.name, arguments, time)
        call = Call.of(_TOOLS, _full_name(item), arguments, cwd, time)
        self._unanswered[item.call_id] = call
        self._recent.append(call)
        return call.message

    def add_result(self, item: wire.ToolResult, time: datetime | None) -> list[Message]:
        """Take a result from the model's items, unless an event has reported it more exactly."""
        if item.call_id in self._scripts:
            return self._end_script(self._scripts.pop(item.call_id), item.output, time)
        if item.call_id in self._questions:
            words = _answers_in(item.output, self._questions.pop(item.call_id))
            return [Message("user", words, time, tool=_QUESTION_TOOL)] if words else []
        call = self._unanswered.pop(item.call_id, None)
        if call and call not in self._ended_by_event:
            self._finish_call(call, item, time)
        return []

    def _finish_call(self, call: Call, item: wire.ToolResult, time: datetime | None) -> None:
        wrapped = fit(fields_at(item.output), wire.WrappedOutput)
        text = wrapped.output or text_of(item.output)
        header, separator, body = text.partition("Output:\n")
        running = _STILL_RUNNING.search(header)
        if running:
            self._running[running[1]] = call
        failed = bool(wrapped.metadata.exit_code) or _reports_failure(header)
        if call.attempt.kind == "edit" and not call.attempt.through_mcp and _PATCHED not in text:
            failed = True
        output = body if separator else text
        call.finish(call.message.output + output, failed=failed, time=time)

    def end_patch(self, event: wire.PatchEnd, cwd: str | None, time: datetime | None) -> Message | None:
        """Take the event that tells which files a patch changed."""
        edits = []
        for name, change in event.changes.items():
            edits += _edits_of_change(name, change, cwd)
        failed = not event.success and event.status != "completed"
        return self._apply_end_event(event, Call("apply_patch", editing(edits), time), event.stderr, failed)

    def end_command(
        self, event: wire.CommandEnd, arguments: Fields, cwd: str | None, time: datetime | None
    ) -> Message | None:
        """Take the event that tells how a command ended."""
        attempt = _runs_or_patches(arguments, cwd)
        if attempt.kind == "edit":  # a patch has an event of its own
            return None
        failed = bool(event.exit_code) or event.status in ("failed", "declined")
        return self._apply_end_event(event, Call("shell", attempt, time), event.aggregated_output, failed)

    def end_mcp_call(
        self, event: wire.McpCallEnd, invocation: wire.McpInvocation, cwd: str | None, time: datetime | None
    ) -> Message | None:
        """Take the event that tells how a call to an MCP server ended."""
        reply = fields_at(event.result, "Ok") or event.result
        failed = event.status == "failed" or "Err" in reply or bool(reply.get("isError"))
        output = text_at(reply, "Err") or text_of(reply.get("content"))
        known = self._unanswered.pop(event.call_id or event.id, None)
        if known:
            known.finish(output, failed=failed, time=time)
            return None
        name = f"{_MCP_PREFIX}{invocation.server}__{invocation.tool}"
        return Call.of(_TOOLS, name, fields_at(invocation.arguments), cwd, time).finish(output, failed=failed)

    def _end_script(self, script: _Script, output: object, time: datetime | None) -> list[Message]:
        """Give the calls of a script that no event has reported."""
        header, _, printed = text_of(output).partition("Output:\n")
        printed = printed.lstrip("\n")
        if header.startswith("Script failed"):
            call = Call(_SCRIPT_TOOL, Attempt("other", ""), script.time)
            if "apply_patch" in printed:
                call = Call.of(_TOOLS, "apply_patch", {"patch": script.last_patch()}, script.cwd, time)
            return [call.finish(printed, failed=True, time=time)]
        if not header.startswith("Script completed") or script.has_command_events:
            return []
        commands = script.commands()
        messages = []
        for arguments, result in zip(commands, _script_results(len(commands), output, printed), strict=True):
            call = Call.of(_TOOLS, "exec_command", arguments, script.cwd, script.time)
            if call.attempt.kind == "shell":  # a patch has an event of its own
                self._recent.append(call)  # a slow command's event may still come
                messages.append(call.finish(result.output, failed=bool(result.exit_code), time=time))
        return messages

    def _apply_end_event(
        self, event: wire.CallEnd, reported: Call, output: str, failed: bool
    ) -> Message | None:
        """Finish the call that the model's items showed. In a script they show none, so `reported` is new."""
        if reported.attempt.kind == "shell":
            for script in self._scripts.values():
                script.has_command_events = True
        refused = event.status == "declined"
        known = self._find_call(event.call_id or event.id, reported.attempt)
        if known is None:
            self._ended_by_event.add(reported)
            return reported.finish(output, failed=failed, refused=refused)
        if reported.attempt.text:
            known.attempt = reported.attempt
        known.finish(output, failed=failed, refused=refused, time=reported.message.time)
        self._ended_by_event.add(known)
        return None

    def _find_call(self, call_id: str, attempt: Attempt) -> Call | None:
        """The call with this id, or else a recent one with the same words."""
        call = self._unanswered.get(call_id)
        if call and call.attempt.kind == attempt.kind:
            return call
        words = set(attempt.text.split())
        for call in reversed(self._recent):
            if call not in self._ended_by_event and set(call.attempt.text.split()) == words:
                return call
        return None


def _full_name(item: wire.ToolCall) -> str:
    if item.namespace.startswith(_MCP_PREFIX):
        return f"{item.namespace.removesuffix('__')}__{item.name}"
    return item.name or "local_shell"


def _script_results(count: int, output: object, printed: str) -> list[wire.CommandResult]:
    """The result of each of a script's commands. If it did not print them apart, the last gets them all."""
    parts = [fields_at(part, "text") for part in list_at(output)]
    results = [fit(part, wire.CommandResult) for part in parts if "output" in part]
    if len(results) == count:
        return results
    exit_code = int(_reports_failure(printed) or any(result.exit_code for result in results))
    outputs = [printed if number == count - 1 else "" for number in range(count)]
    return [wire.CommandResult(text, exit_code) for text in outputs]


def _reports_failure(header: str) -> bool:
    exit_code = _EXIT_CODE.search(header)
    return exit_code is not None and exit_code[1] != "0"


def _edits_of_change(name: str, change: wire.FileChange, cwd: str | None) -> list[Edit]:
    path = absolute_path(name, cwd)
    if not path:
        return []
    if change.type == "add":
        return [Edit(path, lines_of(change.content), action="create")]
    if change.type == "delete":
        return [Edit(path, removed=lines_of(change.content), action="delete")]
    moved_to = absolute_path(change.move_path, cwd)
    if moved_to:
        return [Edit(path, action="delete"), edit_from_diff(moved_to, change.unified_diff)]
    return [edit_from_diff(path, change.unified_diff)]


def _literal_arguments(source: str) -> Fields:
    """The properties of a JavaScript object whose values are string literals."""
    return {name: string_value(literal) for name, literal in _ARGUMENT.findall(source) if name}


def _answers_in(output: object, arguments: Fields) -> str:
    """Give what the person chose or typed for a call's questions, but for those marked as secret."""
    secret_ids = {question.id for question in fit(arguments, wire.Questions).questions if question.is_secret}
    lines = []
    for question_id, given in fit(fields_at(text_of(output)), wire.Answers).answers.items():
        if question_id not in secret_ids:
            lines += [answer.removeprefix(_NOTE_MARK) for answer in given.answers]
    return "\n".join(lines).strip()
