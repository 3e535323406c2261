"""Finding an agent's files, and telling cheaply whether they changed."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.readers.formats.report import Report


class SourceFile(NamedTuple):
    path: str  # not a Path: thousands of these are made before every question
    size: int
    modified_ns: int

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(self.modified_ns / 1e9, UTC)


def fingerprint(files: Iterable[SourceFile]) -> str:
    """A text that changes when any of the files does."""
    return " ".join(f"{file.size}:{file.modified_ns}" for file in sorted(files))


def by_folder(files: Iterable[SourceFile]) -> dict[Path, list[SourceFile]]:
    """Group files by the folder that holds them."""
    folders = defaultdict(list)
    for file in files:
        folders[Path(file.path).parent].append(file)
    return folders


def existing(paths: Iterable[str | os.PathLike[str]], report: Report) -> Iterator[SourceFile]:
    """Those of `paths` that are there. A missing file is normal; an unreadable one is reported."""
    for path in paths:
        try:
            found = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            report.problem(path, error)
        else:
            yield SourceFile(os.fspath(path), found.st_size, found.st_mtime_ns)


def children(folder: str | os.PathLike[str], report: Report) -> list[os.DirEntry[str]]:
    """A folder's entries. A missing folder is normal; an unreadable one is reported."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        report.problem(folder, error)
        return []


def walk(
    folder: str | os.PathLike[str], suffixes: tuple[str, ...], depth: int, report: Report
) -> Iterator[SourceFile]:
    """The files with one of `suffixes` in `folder` and up to `depth` folders below it."""
    entries = children(folder, report)
    paths = [entry.path for entry in entries if entry.name.endswith(suffixes) and entry.is_file()]
    yield from existing(paths, report)
    if depth:
        for entry in entries:
            if entry.is_dir():
                yield from walk(entry.path, suffixes, depth - 1, report)
