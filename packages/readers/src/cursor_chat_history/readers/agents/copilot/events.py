"""Reading Copilot's event logs: `~/.copilot/session-state/<id>/events.jsonl`, and VS Code's transcripts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.agents.copilot.event_session import Session
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.editor_windows import window_folders
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.store import Transcript

_EVENT = msgspec.json.Decoder(wire.Event)


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    # Of a session that is in two folders, the newer copy sorts last, and so wins.
    sessions = {_session_id(file): file for file in sorted(files, key=lambda file: file.modified_ns)}
    for session_id, file in sessions.items():
        conversation_id = f"copilot:{session_id}"
        yield Job(conversation_id, fingerprint([file]), file.path, partial(_load, conversation_id, file.path))


def _session_id(file: SourceFile) -> str:
    path = Path(file.path)
    return path.parent.name if path.name == "events.jsonl" else path.stem


def _load(conversation_id: str, path: str, report: Report) -> Transcript | None:
    # A transcript that VS Code wrote is in the storage of its window.
    workspace = next(iter(window_folders(Path(path).parents[2])), None)
    transcript = Transcript(conversation_id, "copilot", [], workspace=workspace)
    session = Session(transcript)
    for event in read_lines(path, _EVENT, report):
        session.apply(event, report)
    return transcript if transcript.messages else None
