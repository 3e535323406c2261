"""Reading Gemini CLI's sessions, each with its subagents."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import msgspec

from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.agents.gemini_cli.log import replay
from cursor_chat_history.readers.agents.gemini_cli.messages import messages_of
from cursor_chat_history.readers.agents.gemini_cli.workspaces import workspace_of
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.json_records import read_document, read_lines
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.store import Transcript

_IDENTITY = msgspec.json.Decoder(wire.Identity)


def jobs(files: Sequence[SourceFile]) -> Iterator[Job]:
    sessions: dict[str, SourceFile] = {}
    subagents_of = defaultdict(list)
    # Resuming an old document makes a log of the same session. The log sorts last, and so wins.
    for file in sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size)):
        folder = os.path.basename(os.path.dirname(file.path))
        if folder == "chats":
            sessions[_session_id(file)] = file
        else:
            subagents_of[folder].append(file)
    for session_id, own in sessions.items():
        conversation_id = f"gemini-cli:{session_id}"
        subagents = subagents_of[session_id]
        load = partial(_load, conversation_id, own, subagents)
        yield Job(conversation_id, fingerprint([own, *subagents]), own.path, load)


@lru_cache(maxsize=50_000)
def _session_id(file: SourceFile) -> str:
    try:
        if file.path.endswith(".jsonl"):
            return next(read_lines(file.path, _IDENTITY, Report())).session_id
        return read_document(file.path, _IDENTITY).session_id
    except (OSError, UnreadableSourceError, StopIteration):
        return Path(file.path).stem  # loading it reports the cause


def _load(
    conversation_id: str, own: SourceFile, subagents: list[SourceFile], report: Report
) -> Transcript | None:
    log = replay(own.path, report)
    workspace = workspace_of(Path(own.path).parents[1], log)
    threads = {
        Path(file.path).stem: messages_of(replay(file.path, report), workspace, report) for file in subagents
    }
    messages = with_subagents(messages_of(log, workspace, report), threads)
    if not messages:
        return None
    latest_models = (record.model for record in reversed(log.records.values()) if record.model)
    return Transcript(
        conversation_id,
        "gemini-cli",
        messages,
        workspace=workspace,
        title=log.header.summary or None,
        ai_summary=tagged_text.inside(log.summary, "state_snapshot") or log.summary or None,
        model=next(latest_models, None),
        created_at=instant(log.header.start_time),
    )
