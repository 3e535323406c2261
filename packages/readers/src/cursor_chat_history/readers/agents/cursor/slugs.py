"""Cursor names a project's folder after its path, with hyphens for `/`, `.` and `_`.

That cannot be reversed (`my-dev-kit` or `my/dev/kit`?), so real paths are turned into slugs and compared.
"""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from cursor_chat_history.readers.formats.files import children
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report


def folder_named(slug: str, mentioned: Iterable[str]) -> str | None:
    """A folder above a path that the chat mentions, or else the only folder on this disk that fits."""
    wanted = _slug(slug)
    for path in mentioned:
        for folder in (path, *map(str, PurePosixPath(path).parents)):
            if _slug(folder) == wanted:
                return folder
    found = _on_disk(f"{wanted[0]}:/", wanted[2:]) if os.name == "nt" and wanted else _on_disk("/", wanted)
    return absolute_path(found[0]) if len(found) == 1 else None


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _on_disk(folder: str, rest: str) -> list[str]:
    if not rest:
        return [folder]
    return [
        found
        for child in children(folder, Report())
        if (name := _slug(child.name)) and f"{rest}-".startswith(f"{name}-") and child.is_dir()
        for found in _on_disk(child.path, rest[len(name) + 1 :])
    ]
