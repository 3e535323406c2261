"""Cline's current store: `~/.cline/data/sessions/<id>/`, with a description and a list of messages."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, by_folder, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_document
from cursor_chat_history.readers.formats.loose_json import (
    ANY_JSON,
    Fields,
    at,
    decoded,
    list_at,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report, UnreadableSourceError
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Call,
    Changes,
    Tools,
    arguments_of,
    delegates,
    patches,
)
from cursor_chat_history.store import Message, Touch, Transcript

_MESSAGES = ".messages.json"
_WRAPPER = re.compile(r"</?user_input(?: [^<>]{0,100})?>")


def _reads_files(arguments: Fields, cwd: str | None) -> Attempt:
    named = list_at(arguments, "files") + list_at(arguments, "file_paths")
    paths = [path for file in named if (path := absolute_path(text_at(file, "path") or text_at(file), cwd))]
    return Attempt("read", " ".join(paths), reads=paths)


def _runs_commands(arguments: Fields, cwd: str | None) -> Attempt:
    return Attempt("shell", text_of(arguments.get("commands")), cwd=cwd)


_TOOLS: Tools = {
    "editor": Changes("old_text", "new_text"),
    "apply_patch": patches,
    "read_files": _reads_files,
    "run_commands": _runs_commands,
    "spawn_agent": delegates,
}


def _finish(call: Call, block: object, time: datetime | None) -> None:
    content = at(block, "content")
    parsed = decoded(content) if isinstance(content, str) else content
    results = list_at(parsed) or [parsed]
    output = "\n".join(text_at(result, "result") or text_at(result, "error") for result in results).strip()
    failed = bool(at(block, "is_error")) or any(at(result, "success") is False for result in results)
    call.finish(output or text_of(content), failed=failed, time=time)


def _messages(path: str, cwd: str | None, report: Report) -> Iterator[Message]:
    document = read_document(path, ANY_JSON)
    if at(document, "messages") is None:
        raise UnreadableSourceError("unknown layout: it has no messages")
    calls: dict[str, Call] = {}
    for record in list_at(document, "messages"):
        role, time, blocks = at(record, "role"), instant(at(record, "ts")), list_at(record, "content")
        text = _WRAPPER.sub("", text_of(at(record, "content"))).strip()
        if role not in ("user", "assistant"):
            report.skip(UNKNOWN_TYPE)
            continue
        yield from (
            Message("thinking", text_at(b, "thinking"), time) for b in blocks if text_at(b, "thinking")
        )
        if text:
            files = (absolute_path(text_at(b, "path"), cwd) for b in blocks if at(b, "type") == "file")
            touches = [Touch(file, "attached") for file in files if file]
            yield Message("user" if role == "user" else "assistant", text, time, touches=touches)
        for block in blocks:
            if at(block, "type") == "tool_use":
                call = Call.of(_TOOLS, text_at(block, "name"), arguments_of(at(block, "input")), cwd, time)
                calls[text_at(block, "id")] = call
                yield call.message
            elif at(block, "type") == "tool_result" and text_at(block, "tool_use_id") in calls:
                _finish(calls.pop(text_at(block, "tool_use_id")), block, time)


def _load(folder: Path, files: list[SourceFile], report: Report) -> Transcript | None:
    described = folder / f"{folder.name}.json"
    about = read_document(str(described), ANY_JSON) if described.exists() else {}
    cwd = absolute_path(text_at(about, "cwd") or text_at(about, "workspace_root"))
    threads = {
        os.path.basename(file.path).removesuffix(_MESSAGES): list(_messages(file.path, cwd, report))
        for file in files
        if file.path.endswith(_MESSAGES)
    }
    if not (messages := with_subagents(threads.pop(folder.name, []), threads)):
        return None
    return Transcript(
        f"cline:{folder.name}",
        "cline",
        messages,
        workspace=absolute_path(text_at(about, "workspace_root")) or cwd,
        title=text_at(about, "metadata", "title") or None,
        model=text_at(about, "model") or None,
        created_at=instant(at(about, "started_at")),
        finished=at(about, "status") == "completed",
    )


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    for folder, parts in by_folder(files).items():
        yield Job(f"cline:{folder.name}", fingerprint(parts), str(folder), partial(_load, folder, parts))


def data_folder() -> Path:
    home = Path(os.environ.get("CLINE_DIR") or Path.home() / ".cline")
    return Path(os.environ.get("CLINE_DATA_DIR") or home / "data")


def _places() -> list[Path]:
    return [Path(os.environ.get("CLINE_SESSION_DATA_DIR") or data_folder() / "sessions")]


READER = Reader(
    "cline",
    "Cline",
    1,
    _places,
    lambda report: walk(_places()[0], (".json",), 1, report),
    _jobs,
    "cline",
    richness=1,
)
