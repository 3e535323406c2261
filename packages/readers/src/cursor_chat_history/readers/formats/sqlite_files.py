"""Reading another program's SQLite file while that program writes to it."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import quote

from cursor_chat_history.readers.formats.files import SourceFile, existing
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.shared_drives import is_on_shared_drive, outside_checkpoints

T = TypeVar("T")

_BUSY_SECONDS = 2
_KEPT_OPEN = 2
_kept_open: ContextVar[Callable[[str], sqlite3.Connection] | None] = ContextVar("kept_open", default=None)


def database_files(path: str | Path, report: Report) -> list[SourceFile]:
    """A database and its log, where the newest rows are. An empty log may be only our own reading."""
    files = existing((path, f"{path}-wal"), report)
    return [file for file in files if file.size or not _is_log(file)]


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a URI that has a host, so the server of a UNC path stays part of the path."""
    spelled = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{spelled.removeprefix('/')}?mode=ro"


@contextmanager
def read_only(path: str | Path) -> Iterator[sqlite3.Connection]:
    """Open a database to read. Keep each statement short: it stops the owner from emptying its log.

    Use what was read only after leaving the block, which raises if it cannot be trusted.
    """
    path = Path(path).absolute()
    kept = _kept_open.get()
    if is_on_shared_drive(path):
        with outside_checkpoints(path), closing(_connect(f"{read_only_uri(path)}&immutable=1")) as connection:
            yield connection
    elif kept:
        yield kept(read_only_uri(path))
    else:
        with closing(_connect(read_only_uri(path))) as connection:
            yield connection


@contextmanager
def keeping_databases_open() -> Iterator[None]:
    """For many jobs in a row, since opening a database takes as long as reading a chat from it."""
    token = _kept_open.set(lru_cache(_KEPT_OPEN)(_connect))
    try:
        yield
    finally:
        _kept_open.reset(token)  # a connection closes when nothing holds it


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    connection.execute("PRAGMA query_only = ON")
    return connection


def each_database(
    files: Iterable[SourceFile], read: Callable[[Path, sqlite3.Connection], Iterable[T]], report: Report
) -> Iterator[T]:
    """What `read` finds in each database. One that cannot be read is reported, and the others still are."""
    for file in files:
        if _is_log(file):
            continue
        path = Path(file.path)
        try:
            with read_only(path) as connection:
                found = list(read(path, connection))
        except (sqlite3.Error, UnreadableSourceError) as error:
            report.problem(path, error)
        else:
            yield from found


def _is_log(file: SourceFile) -> bool:
    return file.path.endswith("-wal")
