"""OpenCode's oldest layout: a JSON file for every session, message and part, under `storage/`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.opencode.sessions import Said, data_folder, transcript_of
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import parse_or_skip, read_whole
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT, Fields, text_at
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.transcripts.subagents import descendants
from cursor_chat_history.store import Transcript


def _storage() -> Path:
    return data_folder("opencode") / "storage"


def _records(files: Iterable[SourceFile], report: Report) -> dict[str, Fields]:
    parsed = ((file, parse_or_skip(read_whole(file.path), ANY_OBJECT, report)) for file in sorted(files))
    return {Path(file.path).stem: record for file, record in parsed if record is not None}


def _said(session_id: str, report: Report) -> list[Said]:
    def under(kind: str, name: str) -> dict[str, Fields]:
        return _records(walk(_storage() / kind / name, (".json",), 0, report), report)

    messages = under("message", session_id).items()
    return [Said(text_at(info, "role"), info, list(under("part", name).values())) for name, info in messages]


def _load(session: Fields, subagents: list[str], report: Report) -> Transcript | None:
    threads = {child: _said(child, report) for child in subagents}
    return transcript_of("opencode", session, _said(text_at(session, "id"), report), threads, report)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    named, sessions = {Path(file.path).stem: file for file in files}, _records(files, report)
    parents = {key: text_at(session, "parentID") for key, session in sessions.items()}
    for key, subagents in descendants(sessions, parents).items():
        load = partial(_load, {**sessions[key], "id": key}, subagents)
        yield Job(f"opencode:{key}", fingerprint(named[m] for m in (key, *subagents)), named[key].path, load)


def _files(report: Report) -> Iterator[SourceFile]:
    return walk(
        _storage() / "session", (".json",), 1, report
    )  # a session's file is rewritten with each message


READER = Reader("opencode-files", "OpenCode JSON files", 1, lambda: [_storage()], _files, _jobs, "opencode")
