"""Finding Gemini CLI's chats, in `~/.gemini/tmp/<project>/chats/`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.agents.common.folders import agent_folders
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, children, walk
from cursor_chat_history.readers.formats.report import Report


def _places() -> list[Path]:
    return [home / ".gemini" / "tmp" for home in agent_folders("GEMINI_CLI_HOME", Path.home())]


def _files(report: Report) -> Iterator[SourceFile]:
    for place in _places():
        for project in children(place, report):
            yield from walk(os.path.join(project.path, "chats"), (".json", ".jsonl"), 1, report)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.gemini_cli import sessions

    return sessions.jobs(files)


READERS = (
    Reader(
        name="gemini-cli",
        label="Gemini CLI",
        agent="gemini-cli",
        version=3,
        places=_places,
        files=_files,
        jobs=_jobs,
        marks_undone=True,
        folder_variables=("GEMINI_CLI_HOME",),
    ),
)
