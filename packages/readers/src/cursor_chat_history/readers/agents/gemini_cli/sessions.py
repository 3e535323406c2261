"""Gemini CLI: `~/.gemini/tmp/<project>/chats/`, as logs to replay or, in older versions, whole documents."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path, PurePosixPath

import msgspec

from cursor_chat_history.readers.agents.gemini_cli.log import Log, replay, said_in
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.files import SourceFile, children, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_document, read_lines
from cursor_chat_history.readers.formats.loose_json import (
    Fields,
    at,
    fields_at,
    list_at,
    text_at,
)
from cursor_chat_history.readers.formats.patches import edit_from_diff
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report, UnreadableSourceError
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import Call, Changes, Tools, delegates, reads, runs
from cursor_chat_history.store import Message, Transcript

_TOOLS: Tools = {
    "write_file": Changes(whole="content"),
    "replace": Changes(),
    "read_file": reads,
    "run_shell_command": runs,
    "invoke_agent": delegates,
}
_NOT_PROMPTS = ("/", "?", "<session_context>", "<hook_context>")


def _root(project: Path, header: Fields, records: list[object]) -> str | None:
    """No record names the folder. Failing the files that do, it is recognised by its hash."""
    if (project / ".project_root").is_file():
        return absolute_path((project / ".project_root").read_text(encoding="utf-8-sig").strip())
    index = project.parents[1] / "projects.json"
    listed = fields_at(fields_at(index.read_bytes()), "projects") if index.is_file() else {}
    hashed = header.get("projectHash") or project.name
    calls = [call for record in records for call in list_at(record, "toolCalls")]
    spelled = [
        (text_at(c, "args", "file_path"), absolute_path(text_at(c, "resultDisplay", "filePath")))
        for c in calls
    ]
    above = [str(p) for named, full in spelled for p in PurePosixPath(full or named).parents]
    for folder in (*listed, *above):
        if (
            listed.get(folder) == project.name
            or sha256(folder.encode(errors="replace")).hexdigest() == hashed
        ):
            return absolute_path(folder)
    return next(
        (full.removesuffix(f"/{named}") for named, full in spelled if full and full.endswith(f"/{named}")),
        None,
    )


def _tool_call(record: object, root: str | None, time: datetime | None) -> Message:
    arguments = dict(fields_at(record, "args"))
    if full := text_at(record, "resultDisplay", "filePath"):
        arguments["file_path"] = full
    call = Call.of(_TOOLS, text_at(record, "name"), arguments, root, time)
    responses = [at(result, "functionResponse", "response") for result in list_at(record, "result")]
    output = "\n".join(text_at(r, "output") or text_at(r, "error") for r in responses).removeprefix(
        "Output: "
    )
    message = call.finish(
        output, failed=at(record, "status") != "success", time=instant(at(record, "timestamp"))
    )
    if message.edits and (diff := text_at(record, "resultDisplay", "fileDiff")):
        message.edits = [edit_from_diff(message.edits[0].path, diff, message.edits[0].action)]
    return message


def _messages(log: Log, root: str | None, report: Report) -> Iterator[Message]:
    for name, record in log.records.items():
        for message in _messages_of(record, root, report):
            message.undone = name in log.undone
            yield message


def _messages_of(record: object, root: str | None, report: Report) -> Iterator[Message]:
    kind = at(record, "type")
    time = instant(at(record, "timestamp"))
    text = said_in(record)
    if kind == "user" and text and not text.startswith(_NOT_PROMPTS):
        yield Message("user", text, time)
    elif kind == "gemini":
        thoughts = [
            f"{text_at(t, 'subject')}: {text_at(t, 'description')}" for t in list_at(record, "thoughts")
        ]
        if thoughts:
            yield Message("thinking", "\n".join(thoughts), time)
        if text:
            yield Message("assistant", text, time)
        for call in list_at(record, "toolCalls"):
            yield _tool_call(call, root, time)
    elif kind not in ("user", "info", "warning", "error"):
        report.skip(UNKNOWN_TYPE)


def _load(session_id: str, own: SourceFile, subagents: list[SourceFile], report: Report) -> Transcript | None:
    log = replay(own.path, report)
    header, records = log.header, list(log.records.values())
    root = _root(Path(own.path).parents[1], header, records)
    threads = {Path(f.path).stem: list(_messages(replay(f.path, report), root, report)) for f in subagents}
    if not (messages := with_subagents(list(_messages(log, root, report)), threads)):
        return None
    return Transcript(
        f"gemini-cli:{session_id}",
        "gemini-cli",
        messages,
        workspace=root,
        title=text_at(header, "summary") or None,
        ai_summary=tagged_text.inside(log.summary, "state_snapshot") or log.summary or None,
        model=next(filter(None, (text_at(record, "model") for record in reversed(records))), None),
        created_at=instant(header.get("startTime")),
    )


class _Header(msgspec.Struct, rename="camel"):
    session_id: str


_HEADER = msgspec.json.Decoder(_Header)


@lru_cache(maxsize=50_000)
def _session_id(file: SourceFile) -> str:
    try:
        is_log = file.path.endswith(".jsonl")
        return (
            next(read_lines(file.path, _HEADER, Report())) if is_log else read_document(file.path, _HEADER)
        ).session_id
    except (OSError, UnreadableSourceError, StopIteration):
        return Path(file.path).stem  # loading it reports the cause


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    sessions: dict[str, SourceFile] = {}
    subagents = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size)):
        if (folder := os.path.basename(os.path.dirname(file.path))) == "chats":
            sessions[_session_id(file)] = file  # resuming an old document makes a log of the same session
        else:
            subagents[folder].append(file)
    for session_id, own in sessions.items():
        load = partial(_load, session_id, own, subagents[session_id])
        yield Job(f"gemini-cli:{session_id}", fingerprint([own, *subagents[session_id]]), own.path, load)


def _places() -> list[Path]:
    return [Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini", "tmp")]


def _files(report: Report) -> Iterator[SourceFile]:
    for project in children(_places()[0], report):
        yield from walk(os.path.join(project.path, "chats"), (".json", ".jsonl"), 1, report)


READER = Reader("gemini-cli", "Gemini CLI", 2, _places, _files, _jobs, "gemini-cli", marks_undone=True)
