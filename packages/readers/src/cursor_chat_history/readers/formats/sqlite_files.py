"""Reading another program's SQLite file while that program writes to it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from cursor_chat_history.readers.formats.files import SourceFile, existing
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError

T = TypeVar("T")

_BUSY_SECONDS = 2


def database_files(path: str | Path, report: Report) -> list[SourceFile]:
    """A database and its log, where the newest rows are. An empty log may be only our own reading."""
    files = existing((path, f"{path}-wal"), report)
    return [file for file in files if file.size or not _is_log(file)]


@contextmanager
def read_only(path: str | Path) -> Iterator[sqlite3.Connection]:
    """Open a database to read. Keep each statement short: it stops the owner from emptying its log."""
    uri = f"{Path(path).absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
        connection.execute("PRAGMA query_only = ON")
        yield connection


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
                yield from read(path, connection)
        except (sqlite3.Error, UnreadableSourceError) as error:
            report.problem(path, error)


def _is_log(file: SourceFile) -> bool:
    return file.path.endswith("-wal")
