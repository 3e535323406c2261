"""Where Claude Code keeps its history: `~/.claude/projects/<slug>/<session>.jsonl`."""

from collections.abc import Iterator, Sequence

from cursor_chat_history.readers.agents.claude_code.places import FOLDER_VARIABLE, projects_folders
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, walk
from cursor_chat_history.readers.formats.report import Report


def _files(report: Report) -> Iterator[SourceFile]:
    for folder in projects_folders():
        yield from walk(folder, (".jsonl",), 5, report)


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.claude_code import sessions

    return sessions.jobs(files, report)


READERS = (
    Reader(
        name="claude-code",
        label="Claude Code",
        version=3,
        places=projects_folders,
        files=_files,
        jobs=_jobs,
        agent="claude-code",
        marks_undone=True,
        folder_variables=(FOLDER_VARIABLE,),
    ),
)
