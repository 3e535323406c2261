"""Where Claude Code keeps its history: `~/.claude/projects/<slug>/<session>.jsonl`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.agents.claude_code.places import config_folder
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, walk
from cursor_chat_history.readers.formats.report import Report


def _places() -> list[Path]:
    return [config_folder() / "projects"]


def _files(report: Report) -> Iterator[SourceFile]:
    return walk(config_folder() / "projects", (".jsonl",), 5, report)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.claude_code import sessions

    return sessions.jobs(files, report)


READERS = (
    Reader(
        name="claude-code",
        label="Claude Code",
        version=2,
        places=_places,
        files=_files,
        jobs=_jobs,
        agent="claude-code",
        marks_undone=True,
    ),
)
