"""Reading Windsurf's `~/.windsurf/transcripts/<id>.jsonl`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.windsurf import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import UNKNOWN_TYPE, Report, SourceFile, fingerprint
from cursor_chat_history.readers.formats.json_records import ANY_OBJECT, Fields, fields_at, fit, read_lines
from cursor_chat_history.readers.messages import prompt
from cursor_chat_history.readers.tools import Call, EditTool, Tools, reads, runs
from cursor_chat_history.store import Message, Transcript

_TOOLS: Tools = {
    "code_action": EditTool("original_content", "new_content"),
    "view_file": reads,
    "run_command": runs,
}


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each transcript."""
    for file in files:
        conversation_id = f"windsurf:{Path(file.path).stem}"
        yield Job(conversation_id, fingerprint([file]), file.path, partial(_load, conversation_id, file))


def _load(conversation_id: str, file: SourceFile, report: Report) -> Transcript | None:
    messages = [message for message in _read_messages(file.path, report) if message.text or message.tool]
    if not messages:
        return None
    command_folders = (message.cwd for message in messages if message.tool_kind == "shell" and message.cwd)
    return Transcript(
        conversation_id,
        "windsurf",
        messages,
        workspace=next(command_folders, None),
        # The file has no times. It is written as a turn ends, so its own time is that of the newest turn.
        updated_at=file.modified_at,
        finished=True,
    )


def _read_messages(path: str, report: Report) -> Iterator[Message]:
    for record in read_lines(path, ANY_OBJECT, report):
        line = fit(record, wire.Line)
        step_fields = fields_at(record, line.type)
        if step_fields:
            yield _step_message(line, step_fields)
        elif record.keys() != {"type", "status"}:  # a step with no more than that has nothing to lose
            report.skip(UNKNOWN_TYPE)


def _step_message(line: wire.Line, step_fields: Fields) -> Message:
    step = fit(step_fields, wire.Step)
    if line.type == "user_input":
        return prompt(step.user_response.strip())
    if line.type == "planner_response":
        return Message("assistant", step.response.strip())
    rejected = step.user_rejected or "REJECT" in step.acknowledgement_type
    failed = bool(line.status != "done" or step.exit_code)
    call = Call.of(_TOOLS, line.type, step_fields, None, None)
    call.message.arguments = ""  # a step has its result among its fields
    return call.finish(step.output, failed=failed, refused=bool(rejected))
