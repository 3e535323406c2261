"""Finding the databases of OpenCode and Kilo Code, and OpenCode's older JSON files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile, walk
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import database_files


def _data_folder(agent: str) -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", agent)


def _chosen_databases(agent: str) -> list[Path]:
    """The database that `OPENCODE_DB` or `KILO_DB` names, if it is set."""
    chosen = os.environ.get(f"{agent.upper()}_DB")
    if not chosen:
        return []
    return [_data_folder(agent) / chosen]


def _database_reader(*, agent: str, label: str) -> Reader:
    def places() -> list[Path]:
        return [_data_folder(agent), *_chosen_databases(agent)]

    def files(report: Report) -> set[SourceFile]:
        paths = [str(path) for path in _chosen_databases(agent)]
        paths += [file.path for file in walk(_data_folder(agent), (".db",), 0, report)]
        return {file for path in paths for file in database_files(path, report)}

    def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
        from cursor_chat_history.readers.agents.opencode import database

        return database.jobs(agent, files, report)

    return Reader(
        name=agent, label=label, agent=agent, version=2, richness=1, places=places, files=files, jobs=jobs
    )


def _storage() -> Path:
    return _data_folder("opencode") / "storage"


def _json_places() -> list[Path]:
    return [_storage()]


def _json_files(report: Report) -> Iterator[SourceFile]:
    # A session's file is rewritten with each message, so the many files of messages need not be listed.
    return walk(_storage() / "session", (".json",), 1, report)


def _json_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.opencode import json_files

    return json_files.jobs(_storage(), files, report)


READERS = (
    _database_reader(agent="opencode", label="OpenCode"),
    _database_reader(agent="kilo", label="Kilo Code"),
    Reader(
        name="opencode-files",
        label="OpenCode JSON files",
        agent="opencode",
        version=2,
        places=_json_places,
        files=_json_files,
        jobs=_json_jobs,
    ),
)
