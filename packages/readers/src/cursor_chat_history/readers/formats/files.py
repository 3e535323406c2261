"""Finding an agent's files, telling cheaply whether they changed, and reporting those that cannot be read.

The many ways that agents spell a path are also reduced to one here: absolute, with forward slashes.
"""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

UNKNOWN_TYPE = "record of an unknown type"

_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://([^/]*)(.*)", re.DOTALL)
_DRIVE = re.compile(r"[\\/]?([a-zA-Z]):(?=[\\/]|$)")
_WSL_SHARE = re.compile(r"//wsl(?:\.localhost|\$)/[^/]+", re.IGNORECASE)
_MAX_PATH_LENGTH = 4096


class SourceFile(NamedTuple):
    """A file of an agent's history, with what shows whether it has changed."""

    path: str  # not a Path: thousands of these are made before every question
    size: int
    modified_ns: int

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(self.modified_ns / 1e9, UTC)


@dataclass(slots=True)
class Report:
    """What went wrong while reading, kept so that a fault is never shown as "no history"."""

    skipped: Counter[str] = field(default_factory=Counter)
    """How many records were stepped over, by reason. A reason never quotes a record's content."""
    problems: list[str] = field(default_factory=list)
    """Files and folders that could not be read, each with its cause."""

    def skip(self, reason: str) -> None:
        """Count a record that was stepped over."""
        self.skipped[reason] += 1

    def problem(self, path: object, cause: Exception | str) -> None:
        """Record that a file or a folder could not be read."""
        if isinstance(cause, OSError) and cause.strerror:
            cause = cause.strerror  # the whole error would name the path again
        self.problems.append(f"{path}: {cause}")


class UnreadableSourceError(Exception):
    """A file is there but cannot be understood; the message gives the cause."""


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


@lru_cache(maxsize=8192)
@lru_cache(maxsize=4096)  # every record names its folder, and an agent works on the same files over and over
def absolute_path(spelled: str | None, base: str | None = None) -> str | None:
    """Make a path or a URI absolute, taking a relative one from `base`. None if it names no file.

    A remote URI (WSL, SSH, a dev container) gives the path as the remote machine knows it.
    """
    path = _without_scheme(spelled or "")
    if not _may_be_path(path):
        return None
    drive = _DRIVE.match(path)
    if drive:
        rest = path[drive.end() :].replace("\\", "/").lstrip("/")
        return f"{drive[1].lower()}:{posixpath.normpath('/' + rest)}"
    if not path.startswith("/"):  # in a path from the root, a backslash is part of a name
        path = path.replace("\\", "/")
    if path.startswith("/"):
        return _normalised(path)
    if base:
        return absolute_path(f"{base.rstrip('/')}/{path}")
    return None


def _without_scheme(spelled: str) -> str:
    """The path in a URI, which is empty unless it names a file. Anything else stays as it is."""
    uri = _URI.fullmatch(spelled)
    if not uri:
        return spelled
    scheme, host, path = uri.groups()
    if scheme.lower() not in ("file", "vscode-remote"):
        return ""
    if scheme.lower() == "file" and host not in ("", "localhost"):
        return f"//{unquote(host)}{unquote(path)}"
    return unquote(path)


def _may_be_path(text: str) -> bool:
    if not text or len(text) > _MAX_PATH_LENGTH:
        return False
    return not (text.startswith("~") or "\0" in text or "\n" in text)


def _normalised(path: str) -> str | None:
    share = _WSL_SHARE.match(path)
    if share:
        path = path[share.end() :] or "/"
    normal = posixpath.normpath(path)
    if normal == path and not share:
        return normal
    return absolute_path(normal)  # what is left may begin with a drive or another share
