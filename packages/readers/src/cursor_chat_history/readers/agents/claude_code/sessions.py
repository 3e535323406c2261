"""Claude Code's files gathered into sessions. A subagent's file lies below its parent's, or beside it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.loading import SessionLoader
from cursor_chat_history.readers.agents.claude_code.places import projects_folders
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.report import Report


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """A job for each session whose own file is among `files`."""
    folders = [f"{folder}{os.sep}" for folder in projects_folders()]
    sessions = defaultdict(list)
    for file in files:
        session_id = _session_of(file, folders, report)
        if session_id:
            sessions[session_id].append(file)
    for session_id, parts in sessions.items():
        own = next((part for part in parts if part.path.endswith(f"{session_id}.jsonl")), None)
        if own is None:
            continue  # subagents' files that outlive their parent's must not replace what we hold
        loader = SessionLoader(session_id, parts)
        yield Job(loader.conversation_id, fingerprint(parts), own.path, loader)


def _session_of(file: SourceFile, folders: list[str], report: Report) -> str | None:
    projects = next(filter(file.path.startswith, folders), "")
    steps = file.path.removeprefix(projects).split(os.sep)
    name = steps[-1].removesuffix(".jsonl")
    is_subagent = name.startswith("agent-")
    if len(steps) > 2:  # <slug>/<session>/subagents/.../agent-<id>.jsonl
        return steps[1] if is_subagent else None
    if is_subagent:  # <slug>/agent-<id>.jsonl, in version 2.0
        return _session_named_in(file, report)
    return name


def _session_named_in(file: SourceFile, report: Report) -> str | None:
    try:
        for record in read_lines(file.path, wire.RECORD, Report()):
            if record.session_id:
                return record.session_id
    except OSError as error:
        report.problem(file.path, error)
    return None
