"""Reading Antigravity's transcripts, whose steps are prompts, responses and the results of tool calls."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.antigravity import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import UNKNOWN_TYPE, Report, SourceFile, fingerprint
from cursor_chat_history.readers.formats.json_records import (
    ANY_OBJECT,
    Fields,
    decoded,
    fields_at,
    fit,
    instant,
    read_lines,
)
from cursor_chat_history.readers.formats.text import inside, without
from cursor_chat_history.readers.messages import IMAGE, note_tokens, prompt
from cursor_chat_history.readers.tools import (
    Attempt,
    Call,
    EditTool,
    PlanDrafts,
    Tools,
    delegates,
    exchange,
    questions_in,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Tokens, Transcript

_PROMPT = "USER_INPUT"
_RESPONSE = "PLANNER_RESPONSE"
_NOTICES = ("CHECKPOINT", "SYSTEM_MESSAGE")
_REVIEW = "Comments on artifact URI:"
_APPROVAL = "The user has approved this document."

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
    "write_to_file": EditTool(whole="CodeContent"),
    "write_file": EditTool(whole="Content"),
    "replace_file_content": EditTool("TargetContent", "ReplacementContent"),
    "multi_replace_file_content": EditTool("TargetContent", "ReplacementContent"),
    "edit_file": EditTool("Target", "Replacement"),
    "view_file": reads,
    "read_file": reads,
    "run_command": runs,
    "invoke_subagent": delegates,
}
_FAILED_EXIT = re.compile(r"The command (?:failed with exit code:|exited with code) -?[1-9]")
_OUTPUT_HEADING = re.compile(r"^\s*Output:\n\t*", re.MULTILINE)
_ANSWER_HEADING = re.compile(r"^A\d+: ", re.MULTILINE)


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each chat."""
    # Of a chat that two of the products have, the newer copy sorts last, and so wins.
    ranked = sorted(files, key=lambda file: file.modified_ns)
    for chat_id, file in {Path(file.path).parents[2].name: file for file in ranked}.items():
        yield Job(
            f"antigravity:{chat_id}", fingerprint([file]), file.path, partial(_load, chat_id, file.path)
        )


def _load(chat_id: str, path: str, report: Report) -> Transcript | None:
    steps = _read_steps(path, report)
    call_reader = _CallReader(chat_id, are_values_encoded=Path(path).name == "transcript.jsonl")
    messages = [message for index in steps for message in _step_messages(index, steps, call_reader)]
    if not messages:
        return None
    responses = [step for step in steps.values() if step.type == _RESPONSE] or [wire.Step()]
    command_folders = (message.cwd for message in messages if message.tool_kind == "shell" and message.cwd)
    return Transcript(
        f"antigravity:{chat_id}",
        "antigravity",
        messages,
        workspace=next(command_folders, None),
        model=responses[-1].model or None,
        finished=messages[-1].role == "assistant" and not responses[-1].tool_calls,
    )


def _read_steps(path: str, report: Report) -> dict[int, wire.Step]:
    """Read the steps, in the order of their indexes. They are written as they end, which may differ."""
    steps = {}
    for record in read_lines(path, ANY_OBJECT, report):
        step = fit(record, wire.Step)
        if step.type and step.step_index is not None:
            steps[step.step_index] = step
        else:
            report.skip(UNKNOWN_TYPE)
    return dict(sorted(steps.items()))


class _CallReader:
    """Turns one chat's tool calls, each with the step that is its result, into messages."""

    def __init__(self, chat_id: str, *, are_values_encoded: bool) -> None:
        self._own_folder = f"/brain/{chat_id}/"
        self._are_values_encoded = are_values_encoded
        self._drafts = PlanDrafts()

    def messages(
        self, tool_call: wire.ToolCall, result: wire.Step | None, time: datetime | None
    ) -> Iterator[Message]:
        """Give the message of a call, or the questions that it asked with their answers."""
        arguments = self._arguments(tool_call)
        output, ended_at = _output_and_time(result or wire.Step())
        if tool_call.name == "ask_question":
            answers = _ANSWER_HEADING.split(output)[1:]
            yield from exchange(tool_call.name, questions_in(arguments), answers, time, ended_at)
            return
        call = Call.of(_TOOLS, tool_call.name, arguments, None, time)
        if result and result.status != "RUNNING":
            failed = (
                result.status != "DONE" or result.type == "ERROR_MESSAGE" or bool(_FAILED_EXIT.match(output))
            )
            call.finish(_OUTPUT_HEADING.split(output, maxsplit=1)[-1], failed=failed, time=ended_at)
        if any(self._own_folder in edit.path for edit in call.attempt.edits):
            yield self._document_message(tool_call.name, call, time)
        else:
            yield call.message

    def _arguments(self, tool_call: wire.ToolCall) -> Fields:
        """The call's arguments, under the names that other agents use."""
        arguments = {}
        for name, value in fields_at(tool_call.args).items():
            if self._are_values_encoded and isinstance(value, str):
                arguments[_USUAL_NAMES.get(name, name)] = decoded(value)  # None if it was cut short
            else:
                arguments[_USUAL_NAMES.get(name, name)] = value
        return arguments

    def _document_message(self, name: str, call: Call, time: datetime | None) -> Message:
        """Make the message for a plan or a note in the chat's own folder, which is no edit to a project."""
        path = call.attempt.edits[0].path
        attempt = Attempt("other", path.rpartition("/")[2])
        if call.message.edits and path.endswith("plan.md"):
            self._drafts.note(call)
            attempt = self._drafts.plan(path, fallback=attempt.text)
        return Call(name, attempt, time).finish(failed=call.message.failed, time=call.message.ended_at)


def _output_and_time(result: wire.Step) -> tuple[str, datetime | None]:
    """Split a result into its output and the time when the call ended, which its first lines give."""
    ended_at = instant(result.created_at)
    lines = result.content.split("\n")
    while lines and lines[0].startswith(("Created At: ", "Completed At: ")):
        ended_at = instant(lines.pop(0).partition(": ")[2]) or ended_at
    return "\n".join(lines).strip() or result.error, ended_at


def _step_messages(index: int, steps: Mapping[int, wire.Step], call_reader: _CallReader) -> list[Message]:
    step = steps[index]
    if step.type == _RESPONSE:
        results = [steps.get(index + 1 + position) for position in range(len(step.tool_calls))]
        said = list(_response_messages(step, results, call_reader))
        note_tokens(said, Tokens(step.input_tokens, step.output_tokens, step.cache_read_tokens))
        return said
    if step.type == _PROMPT:
        return [message for message in _prompt_messages(step) if message.text]
    if step.type in _NOTICES and step.content.strip():
        return [Message("notice", step.content.strip(), instant(step.created_at))]
    return []


def _prompt_messages(step: wire.Step) -> Iterator[Message]:
    """The user's review of a plan, if they made one, and what they typed."""
    time = instant(step.created_at)
    review = step.content.partition("<USER_REQUEST>")[0].strip()
    if review.startswith(_REVIEW):
        comments = review.partition("\n")[2].replace(_APPROVAL, "").strip()
        yield prompt(comments or review, time, is_typed=bool(comments))
    typed = inside(step.content, "USER_REQUEST")
    if typed is None and not review.startswith(_REVIEW):
        typed = without(step.content, "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE")
    if not typed and "image(s)" in (inside(step.content, "ADDITIONAL_METADATA") or ""):
        typed = IMAGE
    yield prompt(typed or "", time, is_typed=step.source == "USER_EXPLICIT")


def _response_messages(
    step: wire.Step, results: list[wire.Step | None], call_reader: _CallReader
) -> Iterator[Message]:
    time = instant(step.created_at)
    if step.thinking.strip():
        yield Message("thinking", step.thinking.strip(), time)
    if step.content.strip():
        yield Message("assistant", step.content.strip(), time)
    has_results = True
    for call, result in zip(step.tool_calls, results, strict=True):
        if result and result.type in (_PROMPT, _RESPONSE, *_NOTICES):
            has_results = False  # the other calls never ran, and what follows is not theirs
        yield from call_reader.messages(call, result if has_results else None, time)
