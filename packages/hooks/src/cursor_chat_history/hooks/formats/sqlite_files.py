"""Reading another program's SQLite file while that program writes to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cursor_chat_history.hooks.formats.files import SourceFile, existing
from cursor_chat_history.hooks.formats.report import Report

_BUSY_SECONDS = 2


def database_files(path: str | Path, report: Report) -> list[SourceFile]:
    """A database and its write-ahead log, where the newest rows are. Our own reading can leave an empty log."""
    return [f for f in existing((path, f"{path}-wal"), report) if f.size or not f.path.endswith("-wal")]


@contextmanager
def read_only(path: str | Path) -> Iterator[sqlite3.Connection]:
    """Keep each statement short: an open read stops the owner from emptying its log."""
    uri = f"{Path(path).absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
        connection.execute("PRAGMA query_only = ON")
        yield connection
