"""Finding Cline's sessions, and the task folders of older Cline, Roo Code and Kilo Code."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.agents.cline.places import (
    FOLDER_VARIABLES,
    TASK_HISTORY,
    TASK_ROWS,
    session_folders,
    task_folders,
)
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, walk
from cursor_chat_history.readers.formats.report import Report


def _session_files(report: Report) -> Iterator[SourceFile]:
    for folder in session_folders():
        yield from walk(folder, (".json",), 1, report)


def _session_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cline import sessions

    return sessions.jobs(files)


def _task_reader(*, agent: str, label: str, extension: str, storage_setting: str = "") -> Reader:
    def places() -> list[Path]:
        return [Path(folder) for folder in task_folders(extension, storage_setting)]

    def files(report: Report) -> Iterator[SourceFile]:
        for folder in task_folders(extension, storage_setting):
            yield from walk(folder, (TASK_ROWS, TASK_HISTORY), 1, report)

    def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
        from cursor_chat_history.readers.agents.cline import tasks

        return tasks.jobs(agent, files)

    return Reader(
        name=f"{agent}-tasks", label=label, agent=agent, version=2, places=places, files=files, jobs=jobs
    )


READERS = (
    Reader(
        name="cline",
        label="Cline",
        agent="cline",
        version=2,
        richness=1,
        places=session_folders,
        files=_session_files,
        jobs=_session_jobs,
        folder_variables=FOLDER_VARIABLES,
    ),
    _task_reader(agent="cline", label="Cline tasks", extension="saoudrizwan.claude-dev"),
    _task_reader(
        agent="roo",
        label="Roo Code",
        extension="rooveterinaryinc.roo-cline",
        storage_setting="roo-cline.customStoragePath",
    ),
    _task_reader(
        agent="kilo",
        label="Kilo Code tasks",
        extension="kilocode.kilo-code",
        storage_setting="kilo-code.customStoragePath",
    ),
)
