"""Where Codex keeps its history: `~/.codex/sessions/**/rollout-*.jsonl`, perhaps archived or compressed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.agent_folders import agent_folders, distinct
from cursor_chat_history.readers.formats.files import SourceFile, existing, walk
from cursor_chat_history.readers.formats.report import Report

_TITLES = "session_index.jsonl"
_FOLDER_VARIABLE = "CODEX_HOME"


def _in_each_home(*names: str) -> list[Path]:
    homes = agent_folders(_FOLDER_VARIABLE, Path.home() / ".codex")
    return distinct(home / name for home in homes for name in names)


def _places() -> list[Path]:
    return _in_each_home("sessions", "archived_sessions")


def _files(report: Report) -> Iterator[SourceFile]:
    for place in _places():
        yield from walk(place, (".jsonl", ".jsonl.zst"), 3, report)
    yield from existing(_in_each_home(_TITLES), report)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.codex import conversations

    indexes = [file for file in files if file.path.endswith(_TITLES)]
    rollouts = [file for file in files if not file.path.endswith(_TITLES)]
    return conversations.jobs(rollouts, indexes, report)


READERS = (
    Reader(
        name="codex",
        label="Codex",
        version=3,
        places=_places,
        files=_files,
        jobs=_jobs,
        agent="codex",
        marks_undone=True,
        folder_variables=(_FOLDER_VARIABLE,),
    ),
)
