"""Reading a listed file, from the disk or from a commit."""

import os
import stat
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.checkouts import real_path
from cursor_chat_history.linker.viewing.listings import ShownFile
from cursor_chat_history.readers.formats import lines_of

Kind: TypeAlias = Literal["text", "binary", "large", "link", "submodule", "missing"]

_LARGEST_FILE = 8 * 2**20
_SNIFFED_BYTES = 8000  # as many as git looks at
_KINDS_BY_MODE: dict[str, Kind] = {"120000": "link", "160000": "submodule"}


class Content(NamedTuple):
    kind: Kind
    lines: list[str]
    """Empty unless it is text."""


def read_content(file: ShownFile) -> Content:
    return _from_commit(file, file.revision) if file.revision else _from_disk(file)


def _from_disk(file: ShownFile) -> Content:
    """A symbolic link is never followed, whether it is the file itself or a folder on the way there."""
    if real_path(file.location) != f"{real_path(file.project.top).rstrip('/')}/{file.path}":
        return Content("link", [])
    try:
        status = os.stat(file.location)
    except (FileNotFoundError, NotADirectoryError):
        return Content("missing", [])
    if stat.S_ISDIR(status.st_mode) and os.path.lexists(f"{file.location}/.git"):
        return Content("submodule", [])
    if not stat.S_ISREG(status.st_mode):
        return Content("missing", [])
    if status.st_size > _LARGEST_FILE:
        return Content("large", [])
    with open(file.location, "rb") as opened:
        return _decoded(opened.read(_LARGEST_FILE))


def _from_commit(file: ShownFile, revision: str) -> Content:
    git = file.project.git
    mode, _, blob, size = git.text("ls-tree", "--long", revision, "--", file.path).split()[:4]
    if mode in _KINDS_BY_MODE:
        return Content(_KINDS_BY_MODE[mode], [])
    if size.isdigit() and int(size) > _LARGEST_FILE:
        return Content("large", [])
    return _decoded(git.output("cat-file", "blob", blob))


def _decoded(data: bytes) -> Content:
    if b"\0" in data[:_SNIFFED_BYTES]:
        return Content("binary", [])
    return Content("text", lines_of(data.decode(errors="replace")))
