"""Turning Antigravity's tool calls, each with the step that is its result, into messages."""

import re
from collections.abc import Iterator
from datetime import datetime

from cursor_chat_history.readers.agents.antigravity import wire
from cursor_chat_history.readers.formats.loose_json import Fields, decoded, fields_at
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.plan_drafts import Drafts
from cursor_chat_history.readers.transcripts.questions import exchange, questions_in
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Call,
    Changes,
    Tools,
    delegates,
    reads,
    runs,
)
from cursor_chat_history.store import Message

# Antigravity's names for arguments, and those that other agents use for the same.
_USUAL_NAMES = {
    "TargetFile": "path",
    "AbsolutePath": "path",
    "DirectoryPath": "path",
    "Path": "path",
    "CommandLine": "command",
    "Cwd": "cwd",
    "Query": "query",
    "Pattern": "pattern",
    "Url": "url",
    "ReplacementChunks": "edits",
    "toolSummary": "description",
}
_TOOLS: Tools = {
    "write_to_file": Changes(whole="CodeContent"),
    "write_file": Changes(whole="Content"),
    "replace_file_content": Changes("TargetContent", "ReplacementContent"),
    "multi_replace_file_content": Changes("TargetContent", "ReplacementContent"),
    "edit_file": Changes("Target", "Replacement"),
    "view_file": reads,
    "read_file": reads,
    "run_command": runs,
    "invoke_subagent": delegates,
}
_EXIT = re.compile(r"The command (?:failed with exit code:|exited with code) -?[1-9]")
_OUTPUT_HEADING = re.compile(r"^\s*Output:\n\t*", re.MULTILINE)
_ANSWER_HEADING = re.compile(r"^A\d+: ", re.MULTILINE)


class Toolbox:
    """Reads the calls of one chat."""

    def __init__(self, chat_id: str, *, are_values_encoded: bool) -> None:
        self._own_folder = f"/brain/{chat_id}/"
        self._are_values_encoded = are_values_encoded
        self._drafts = Drafts()

    def messages(
        self, tool_call: wire.ToolCall, result: wire.Step | None, time: datetime | None
    ) -> Iterator[Message]:
        arguments = self._arguments(tool_call)
        output, ended_at = _output_and_time(result or wire.Step())
        if tool_call.name == "ask_question":
            answers = _ANSWER_HEADING.split(output)[1:]
            yield from exchange(tool_call.name, questions_in(arguments), answers, time, ended_at)
            return
        call = Call.of(_TOOLS, tool_call.name, arguments, None, time)
        if result and result.status != "RUNNING":
            failed = result.status != "DONE" or result.type == "ERROR_MESSAGE" or bool(_EXIT.match(output))
            call.finish(_OUTPUT_HEADING.split(output, maxsplit=1)[-1], failed=failed, time=ended_at)
        if any(self._own_folder in edit.path for edit in call.attempt.edits):
            yield self._document(tool_call.name, call, time)
        else:
            yield call.message

    def _arguments(self, tool_call: wire.ToolCall) -> Fields:
        arguments = {}
        for name, value in fields_at(tool_call.args).items():
            if self._are_values_encoded and isinstance(value, str):
                arguments[_USUAL_NAMES.get(name, name)] = decoded(value)  # None if it was cut short
            else:
                arguments[_USUAL_NAMES.get(name, name)] = value
        return arguments

    def _document(self, name: str, call: Call, time: datetime | None) -> Message:
        """The agent keeps plans and notes in the chat's own folder. Writing them is no edit to a project."""
        path = call.attempt.edits[0].path
        attempt = Attempt("other", path.rpartition("/")[2])
        if call.message.edits and path.endswith("plan.md"):
            self._drafts.note(call)
            attempt = self._drafts.plan(path, fallback=attempt.text)
        return Call(name, attempt, time).finish(failed=call.message.failed, time=call.message.ended_at)


def _output_and_time(result: wire.Step) -> tuple[str, datetime | None]:
    """A result opens with the times when the call began and ended."""
    ended_at = instant(result.created_at)
    lines = result.content.split("\n")
    while lines and lines[0].startswith(("Created At: ", "Completed At: ")):
        ended_at = instant(lines.pop(0).partition(": ")[2]) or ended_at
    return "\n".join(lines).strip() or result.error, ended_at
