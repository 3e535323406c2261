"""Windsurf: `~/.windsurf/transcripts/<id>.jsonl`, written only once our hook is installed."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT, Fields, fields_at, text_at
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.transcripts.tool_calls import Call, Changes, Tools, reads, runs
from cursor_chat_history.store import Message, Transcript

_TOOLS: Tools = {
    "code_action": Changes("original_content", "new_content"),
    "view_file": reads,
    "run_command": runs,
}


def _message(kind: str, step: Fields, is_done: bool) -> Message:
    if kind == "user_input":
        return Message("user", text_at(step, "user_response").strip())
    if kind == "planner_response":
        return Message("assistant", text_at(step, "response").strip())
    rejected = step.get("user_rejected") or "REJECT" in text_at(step, "acknowledgement_type")
    failed = bool(not is_done or rejected or step.get("exit_code"))
    return Call.of(_TOOLS, kind, step, None, None).finish(text_at(step, "output"), failed=failed)


def _load(file: SourceFile, report: Report) -> Transcript | None:
    messages = []
    for record in read_lines(file.path, ANY_OBJECT, report):
        kind = text_at(record, "type")
        if not (step := fields_at(record, kind)):
            report.skip(UNKNOWN_TYPE)
        elif (message := _message(kind, step, record.get("status") == "done")).text or message.tool:
            messages.append(message)
    if not messages:
        return None
    # The file has no times. It is written as a turn ends, so its own time is that of the newest turn.
    workspace = next(
        (message.cwd for message in messages if message.tool_kind == "shell" and message.cwd), None
    )
    conversation_id = f"windsurf:{Path(file.path).stem}"
    return Transcript(
        conversation_id, "windsurf", messages, workspace=workspace, updated_at=file.modified_at, finished=True
    )


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    for file in files:
        yield Job(f"windsurf:{Path(file.path).stem}", fingerprint([file]), file.path, partial(_load, file))


def _places() -> list[Path]:
    return [Path.home() / ".windsurf" / "transcripts"]


READER = Reader(
    "windsurf",
    "Windsurf",
    1,
    _places,
    lambda report: walk(_places()[0], (".jsonl",), 0, report),
    _jobs,
    "windsurf",
)
