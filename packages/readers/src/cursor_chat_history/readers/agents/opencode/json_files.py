"""Reading OpenCode's oldest layout: a JSON file for every session, message and part, under `storage/`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.agents.opencode.sessions import transcript_of
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint, walk
from cursor_chat_history.readers.formats.fitting import Shape, fit_or_skip
from cursor_chat_history.readers.formats.json_records import read_whole
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.transcripts.subagents import descendants
from cursor_chat_history.store import Transcript


def jobs(storage: Path, files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    file_of = {Path(file.path).stem: file for file in files}
    sessions = _read_files(files, wire.Session, report)
    parents = {session_id: session.parent_id for session_id, session in sessions.items()}
    for session_id, subagent_ids in descendants(sessions, parents).items():
        family = [file_of[member] for member in (session_id, *subagent_ids)]
        load = partial(_load, storage, session_id, sessions[session_id], subagent_ids)
        yield Job(f"opencode:{session_id}", fingerprint(family), file_of[session_id].path, load)


def _load(
    storage: Path, session_id: str, session: wire.Session, subagent_ids: list[str], report: Report
) -> Transcript | None:
    subagents = {child: _records(storage, child, report) for child in subagent_ids}
    own = _records(storage, session_id, report)
    return transcript_of("opencode", session_id, session, own, subagents, report)


def _records(storage: Path, session_id: str, report: Report) -> list[wire.Record]:
    """A session's messages, each with its parts."""
    records = []
    message_files = walk(storage / "message" / session_id, (".json",), 0, report)
    for message_id, record in _read_files(message_files, wire.Record, report).items():
        part_files = walk(storage / "part" / message_id, (".json",), 0, report)
        parts = _read_files(part_files, wire.Part, report)
        records.append(replace(record, content=list(parts.values())))
    return records


def _read_files(files: Iterable[SourceFile], shape: type[Shape], report: Report) -> dict[str, Shape]:
    """The record in each file, by the id that the file is named after, in the order of those ids."""
    records = {}
    for file in sorted(files):
        record = fit_or_skip(read_whole(file.path), shape, report)
        if record is not None:
            records[Path(file.path).stem] = record
    return records
