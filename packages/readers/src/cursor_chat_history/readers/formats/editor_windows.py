"""Which folders a window had open, in any editor built on VS Code."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

import json5

from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.formats.json_records import fields_at, list_at, text_at
from cursor_chat_history.store import Message


def uri_path(uri: object, base: str | None = None) -> str | None:
    """The path in a URI as these editors save one: a string, or an object of several spellings."""
    if text_at(uri, "scheme") not in ("", "file", "vscode-remote"):
        return None
    return absolute_path(text_at(uri) or text_at(uri, "path") or text_at(uri, "fsPath"), base)


def uri_paths(uris: Iterable[object], base: str | None = None) -> list[str]:
    """The paths of those URIs that name a file."""
    paths = [uri_path(uri, base) for uri in uris]
    return [path for path in paths if path]


def window_folders(storage: Path) -> list[str]:
    """The folders of the window whose state is in `workspaceStorage/<id>`."""
    try:
        window = fields_at((storage / "workspace.json").read_bytes())
    except OSError:
        return []
    folder = uri_path(window.get("folder"))
    if folder:
        return [folder]
    return workspace_file_folders(uri_path(window.get("workspace")))


def workspace_file_folders(path: str | None) -> list[str]:
    """The folders that a `.code-workspace` file lists."""
    if not path:
        return []
    try:
        workspace = json5.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError):
        return []  # on another machine, or gone: the paths that the chat worked on will tell
    names = [text_at(folder, "path") or text_at(folder, "uri") for folder in list_at(workspace, "folders")]
    return uri_paths(names, posixpath.dirname(path))


def busiest_folder(folders: list[str], messages: Iterable[Message]) -> str | None:
    """The one of a window's folders that a chat mostly worked in."""
    if len(folders) < 2:
        return next(iter(folders), None)
    paths: list[str] = []
    for message in messages:
        paths += [edit.path for edit in message.edits]
        paths += [touch.path for touch in message.touches]
    return max(folders, key=lambda folder: sum(path.startswith(f"{folder}/") for path in paths))
