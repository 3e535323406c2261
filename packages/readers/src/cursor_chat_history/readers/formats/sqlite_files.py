"""Reading another program's SQLite file while that program writes to it.

The owner may run on another system, as Cursor does when seen from WSL. A database with a write-ahead log
needs all its users to share locks and the memory of its `-shm` file (sqlite.org/wal.html). Across WSL's
drives or a network they do not. An ordinary reader would take itself for the only user, and rebuild `-shm`
under the owner. So there the file is opened as `immutable`, which takes no lock and opens nothing else. That
leaves out the rows that are still in the log, and it is only right while no checkpoint is moving them into
the file. `_outside_checkpoints` sees to the second.
"""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from cursor_chat_history.readers.formats.files import Report, SourceFile, UnreadableSourceError, existing
from cursor_chat_history.store.sqlite import read_only_uri

T = TypeVar("T")

_BUSY_SECONDS = 2
_MOST_KEPT_OPEN = 2
_kept_open: ContextVar[dict[str, sqlite3.Connection] | None] = ContextVar("kept_open", default=None)

_KERNEL_RELEASE = Path("/proc/sys/kernel/osrelease")
_MOUNTS = Path("/proc/self/mounts")
_WINDOWS_FILE_SYSTEMS = ("9p", "drvfs", "virtiofs")


class _FileState(NamedTuple):
    """What changes whenever the database file does. The counts are those of sqlite.org/walformat.html."""

    size: int
    modified_ns: int
    header: bytes
    salt: bytes
    """It changes each time that the log is begun again."""
    frames_copied: int
    frames_attempted: int


def database_files(path: str | Path, report: Report) -> list[SourceFile]:
    """List a database and its log, where the newest rows are.

    An empty log is left out, since our own reading may have made it.
    """
    files = existing((path, f"{path}-wal"), report)
    return [file for file in files if file.size or not _is_log(file)]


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


@contextmanager
def read_only(path: str | Path) -> Iterator[sqlite3.Connection]:
    """Open a database to read. Keep each statement short: it stops the owner from emptying its log.

    Use what was read only after leaving the block, which raises if it cannot be trusted.
    """
    path = Path(path).absolute()
    uri = read_only_uri(path)
    kept = _kept_open.get()
    if _is_on_shared_drive(path):
        with (
            _outside_checkpoints(path),
            closing(_connect(f"{uri}&immutable=1")) as connection,
        ):
            yield connection
    elif kept is not None and (uri in kept or len(kept) < _MOST_KEPT_OPEN):
        if uri not in kept:
            kept[uri] = _connect(uri)
        yield kept[uri]
    else:
        with closing(_connect(uri)) as connection:
            yield connection


@contextmanager
def keeping_databases_open() -> Iterator[None]:
    """Make `read_only` reuse its connections, for many jobs in a row.

    Opening a database takes as long as reading a chat from it.
    """
    kept: dict[str, sqlite3.Connection] = {}
    token = _kept_open.set(kept)
    try:
        yield
    finally:
        _kept_open.reset(token)
        for connection in kept.values():
            connection.close()


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    connection.execute("PRAGMA query_only = ON")
    return connection


def _is_log(file: SourceFile) -> bool:
    return file.path.endswith("-wal")


def _is_on_shared_drive(path: Path) -> bool:
    """Whether the path is on a Windows drive under WSL, or on a network share under Windows."""
    if sys.platform == "win32":
        return path.drive.startswith("\\\\")
    drives = _windows_drives()
    return bool(drives) and os.path.realpath(path).startswith(drives)


@cache
def _windows_drives() -> tuple[str, ...]:
    try:
        if "microsoft" not in _KERNEL_RELEASE.read_text(encoding="utf-8").lower():
            return ()
        mounts = [line.split() for line in os.fsdecode(_MOUNTS.read_bytes()).splitlines()]
    except OSError:
        return ()  # not Linux
    folders = [folder for _, folder, kind, *_ in mounts if kind in _WINDOWS_FILE_SYSTEMS]
    return tuple(folder.replace(r"\040", " ") + "/" for folder in folders)


@contextmanager
def _outside_checkpoints(path: Path) -> Iterator[None]:
    """Raise unless the file was whole and unchanged all the while. Nothing that was read may then be used."""
    before = _settled_state(path)
    try:
        yield
    finally:
        if _settled_state(path) != before:
            raise _being_written_error()


def _settled_state(path: Path) -> _FileState:
    """Read the file's state, and raise if a write or a checkpoint is under way."""
    try:
        status = path.stat()
        header = _bytes_at(path, 0, 100)
        journal = _bytes_at(f"{path}-journal", 0, 1)
        # Windows locks the bytes between these two parts.
        index = _bytes_at(f"{path}-shm", 0, 100)
        attempted = _native_integer(_bytes_at(f"{path}-shm", 128, 4))
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror) from error
    in_log = _native_integer(index[16:20])
    copied = _native_integer(index[96:100])
    # A checkpoint that is running, or that stopped short, leaves pages of different ages.
    if any(journal) or (attempted and copied != in_log):
        raise _being_written_error()
    return _FileState(status.st_size, status.st_mtime_ns, header, index[32:40], copied, attempted)


def _bytes_at(path: str | Path, offset: int, count: int) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(offset)
            return file.read(count)
    except FileNotFoundError:
        return b""


def _native_integer(data: bytes) -> int:
    return int.from_bytes(data, sys.byteorder)


def _being_written_error() -> sqlite3.OperationalError:
    return sqlite3.OperationalError("it is being written from another system, and will be read again")
