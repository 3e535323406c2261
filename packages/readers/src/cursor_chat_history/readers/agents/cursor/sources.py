"""Finding Cursor's four kinds of history, the richest first."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import places
from cursor_chat_history.readers.contract import Job, Listing, Reader
from cursor_chat_history.readers.formats.files import SourceFile, children, walk
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import database_files


def _editor_files(report: Report) -> list[SourceFile]:
    files = [file for path in places.editor_databases() for file in database_files(path, report)]
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen and not files:
        report.problem(chosen, "CURSOR_DB_PATH names a file that does not exist")
    return files


def _editor_jobs(files: Sequence[SourceFile], report: Report) -> Sequence[Job]:
    return _editor_glance(files, None, report).jobs


def _editor_glance(files: Sequence[SourceFile], bookmark: str | None, report: Report) -> Listing:
    from cursor_chat_history.readers.agents.cursor import editor

    return editor.listing(files, bookmark, report)


def _chat_tab_places() -> list[Path]:
    return [places.workspace_storage(database) for database in places.editor_databases()]


def _chat_tab_files(report: Report) -> Iterator[SourceFile]:
    for storage in _chat_tab_places():
        for window in children(storage, report):
            yield from database_files(os.path.join(window.path, "state.vscdb"), report)


def _chat_tab_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cursor import chat_tabs

    return chat_tabs.jobs(files, report)


def _cli_files(report: Report) -> Iterator[SourceFile]:
    for place in places.cli_chat_folders():
        yield from (file for file in walk(place, ("store.db", "store.db-wal"), 2, report) if file.size)


def _cli_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cursor import cli_chats

    return cli_chats.jobs(files)


def _transcript_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cursor import transcripts

    return transcripts.jobs(files)


READERS = (
    Reader(
        name="cursor-editor",
        label="Cursor editor",
        agent="cursor",
        version=2,
        richness=3,
        places=places.editor_databases,
        files=_editor_files,
        jobs=_editor_jobs,
        glance=_editor_glance,
    ),
    Reader(
        name="cursor-chat-tabs",
        label="Cursor chat tabs",
        agent="cursor",
        version=2,
        richness=2,
        places=_chat_tab_places,
        files=_chat_tab_files,
        jobs=_chat_tab_jobs,
    ),
    Reader(
        name="cursor-cli",
        label="Cursor CLI",
        agent="cursor",
        version=2,
        richness=2,
        places=places.cli_chat_folders,
        files=_cli_files,
        jobs=_cli_jobs,
        folder_variables=("CURSOR_CONFIG_DIR",),
    ),
    Reader(
        name="cursor-transcripts",
        label="Cursor transcripts",
        agent="cursor",
        version=2,
        richness=1,
        places=places.project_folders,
        files=places.transcript_files,
        jobs=_transcript_jobs,
        folder_variables=("CURSOR_DATA_DIR",),
    ),
)
