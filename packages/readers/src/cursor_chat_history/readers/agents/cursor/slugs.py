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
    """Find the slug's folder: above a path that the chat mentions, or else the only one on this disk."""
    wanted = _slug(slug)
    for path in mentioned:
        for folder in (path, *map(str, PurePosixPath(path).parents)):
            if _slug(folder) == wanted:
                return folder
    if os.name == "nt" and wanted:
        drive = wanted[0]
        found = _on_disk(f"{drive}:/", wanted[2:])
    else:
        found = _on_disk("/", wanted)
    return absolute_path(found[0]) if len(found) == 1 else None


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _on_disk(folder: str, rest: str) -> list[str]:
    """The folders below `folder` whose path from there has the slug `rest`."""
    if not rest:
        return [folder]
    found = []
    for child in children(folder, Report()):
        name = _slug(child.name)
        if name and f"{rest}-".startswith(f"{name}-") and child.is_dir():
            found += _on_disk(child.path, rest[len(name) + 1 :])
    return found
