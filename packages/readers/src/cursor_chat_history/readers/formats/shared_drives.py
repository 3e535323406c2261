"""Reading a SQLite file whose owner runs on another system, as Cursor does when seen from WSL.

A database with a write-ahead log needs all its users to share locks and the memory of its `-shm` file
(sqlite.org/wal.html). Across WSL's drives or a network they do not. An ordinary reader would take itself for
the only user, and rebuild `-shm` under the owner. So the file is opened as `immutable`, which takes no lock
and opens nothing else. That leaves out the rows that are still in the log, and it is only right while no
checkpoint is moving them into the file. `outside_checkpoints` sees to the second.
"""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

_KERNEL_RELEASE = Path("/proc/sys/kernel/osrelease")
_MOUNTS = Path("/proc/self/mounts")
_WINDOWS_FILE_SYSTEMS = ("9p", "drvfs", "virtiofs")


class _State(NamedTuple):
    """What changes whenever the database file does. The counts are those of sqlite.org/walformat.html."""

    size: int
    modified_ns: int
    header: bytes
    salt: bytes
    """It changes each time that the log is begun again."""
    frames_copied: int
    frames_attempted: int


def is_on_shared_drive(path: Path) -> bool:
    """Whether the path is on a Windows drive under WSL, or on a network share under Windows."""
    if sys.platform == "win32":
        return path.drive.startswith("\\\\")
    drives = _windows_drives()
    return bool(drives) and os.path.realpath(path).startswith(drives)


@contextmanager
def outside_checkpoints(path: Path) -> Iterator[None]:
    """Raise unless the file was whole and unchanged all the while. Nothing that was read may then be used."""
    before = _settled_state(path)
    try:
        yield
    finally:
        if _settled_state(path) != before:
            raise _being_written()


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


def _settled_state(path: Path) -> _State:
    try:
        status = path.stat()
        header = _bytes_at(path, 0, 100)
        journal = _bytes_at(f"{path}-journal", 0, 1)
        # Windows locks the bytes between these two parts.
        index = _bytes_at(f"{path}-shm", 0, 100)
        attempted = _number(_bytes_at(f"{path}-shm", 128, 4))
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror) from error
    in_log = _number(index[16:20])
    copied = _number(index[96:100])
    # A checkpoint that is running, or that stopped short, leaves pages of different ages.
    if any(journal) or (attempted and copied != in_log):
        raise _being_written()
    return _State(status.st_size, status.st_mtime_ns, header, index[32:40], copied, attempted)


def _bytes_at(path: str | Path, offset: int, count: int) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(offset)
            return file.read(count)
    except FileNotFoundError:
        return b""


def _number(data: bytes) -> int:
    return int.from_bytes(data, sys.byteorder)


def _being_written() -> sqlite3.OperationalError:
    return sqlite3.OperationalError("it is being written from another system, and will be read again")
