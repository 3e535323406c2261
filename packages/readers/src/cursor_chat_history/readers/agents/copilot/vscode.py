"""Reading Copilot Chat in VS Code: `workspaceStorage/<window>/chatSessions/`, as snapshots or patch logs."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.agents.copilot.patch_log import replay
from cursor_chat_history.readers.agents.copilot.turns import messages_of
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.editor_windows import busiest_folder, uri_paths, window_folders
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.json_records import read_document
from cursor_chat_history.readers.formats.loose_json import ANY_JSON
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Transcript

_UNDONE = 2


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    # Of several files for one session, the newest patch log sorts last, and so wins.
    ranked = sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.modified_ns))
    sessions = {f"copilot:{Path(file.path).stem}": file for file in ranked}
    for conversation_id, file in sessions.items():
        yield Job(conversation_id, fingerprint([file]), file.path, partial(_load, conversation_id, file.path))


def _load(conversation_id: str, path: str, report: Report) -> Transcript | None:
    session = _session(path, report)
    requests = fit_each(session.requests, wire.Request)
    messages: list[Message] = []
    turn: list[Message] = []
    for request in requests:
        _drop_undone_edits(turn, request)
        turn = messages_of(request)
        messages += turn
        if not turn:
            report.skip("record of an unknown shape")
    if not messages:
        return None
    last = requests[-1]
    return Transcript(
        conversation_id,
        "copilot",
        messages,
        workspace=busiest_folder(window_folders(Path(path).parent.parent), messages),
        title=session.custom_title or None,
        model=last.model_id or None,
        created_at=instant(session.creation_date),
        updated_at=instant(session.last_message_date),
        finished=bool(last.result or last.model_state.completed_at),
    )


def _session(path: str, report: Report) -> wire.Session:
    if path.endswith(".jsonl"):
        return fit(replay(path, report), wire.Session)
    session = fit(read_document(path, ANY_JSON), wire.Session)
    if session.requests is None:
        raise UnreadableSourceError("unknown layout: it has no requests")
    return session


def _drop_undone_edits(turn: list[Message], next_request: wire.Request) -> None:
    """Mark as failed the edits that the user took back, which only the next request tells."""
    undone = uri_paths(event.uri for event in next_request.edited_file_events if event.event_kind == _UNDONE)
    for message in turn:
        if any(edit.path in undone for edit in message.edits):
            message.edits = ()
            message.failed = True
