"""Absolute paths, with forward slashes, as the store keeps them."""

import os
import re
from collections.abc import Mapping

_ABSOLUTE = re.compile(r"/|[a-zA-Z]:[\\/]")


def is_within(location: str, folder: str) -> bool:
    return f"{location}/".startswith(f"{folder.rstrip('/')}/")


def after_moves(location: str, moved_folders: Mapping[str, str]) -> str:
    """Tell where a location is now, given folders that have moved and where each went."""
    for old in sorted(moved_folders, key=len, reverse=True):
        if is_within(location, old):
            return moved_folders[old] + location[len(old) :]
    return location


def as_folder(project: str) -> str | None:
    """Spell a project's folder as the store does. None if `project` is a name."""
    project = os.path.expanduser(project)
    if not _ABSOLUTE.match(project) or "\0" in project:
        return None
    if project[1:2] == ":":
        project = project[0].lower() + project[1:].replace("\\", "/")
    return project.rstrip("/")
