"""Where editors built on VS Code keep their state, and which folders a window had open."""

import glob
import os
import posixpath
import sys
from collections.abc import Iterable
from pathlib import Path

import json5

from cursor_chat_history.readers.formats.loose_json import fields_at, list_at, text_at
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store import Message

VS_CODE = ("Code", "Code - Insiders", "VSCodium")


def user_folders(*editors: str) -> list[str]:
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        roots = [os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming")]
    elif sys.platform == "darwin":
        roots = [os.path.join(home, "Library", "Application Support")]
    else:
        roots = [os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")]
        if os.environ.get("WSL_DISTRO_NAME"):  # the window, and so its state, is on the Windows side
            profiles = [os.path.join(p, "AppData", "Roaming") for p in glob.glob("/mnt/c/Users/*")]
            roots += [profile for profile in profiles if os.access(profile, os.W_OK)]
    return [os.path.join(root, editor, "User") for root in roots for editor in editors]


def uri_path(uri: object, base: str | None = None) -> str | None:
    """A URI as these editors save one: a string, or an object with `path` among other spellings."""
    if text_at(uri, "scheme") not in ("", "file", "vscode-remote"):
        return None
    return absolute_path(text_at(uri) or text_at(uri, "path") or text_at(uri, "fsPath"), base)


def window_folders(storage: Path) -> list[str]:
    """The folders of the window whose state is in `workspaceStorage/<id>`."""
    try:
        window = fields_at((storage / "workspace.json").read_bytes())
    except OSError:
        return []
    if folder := uri_path(window.get("folder")):
        return [folder]
    return workspace_file_folders(uri_path(window.get("workspace")))


def workspace_file_folders(path: str | None) -> list[str]:
    if not path:
        return []
    base = posixpath.dirname(path)
    try:
        listed = list_at(json5.loads(Path(path).read_text(encoding="utf-8-sig")), "folders")
    except (OSError, ValueError, RecursionError):
        return []  # on another machine, or gone: the paths that the chat worked on will tell
    folders = (absolute_path(text_at(folder, "path") or text_at(folder, "uri"), base) for folder in listed)
    return [folder for folder in folders if folder]


def busiest_folder(folders: list[str], messages: Iterable[Message]) -> str | None:
    """Of a window's folders, the one that a chat mostly worked in."""
    if len(folders) < 2:
        return next(iter(folders), None)
    paths = [path for m in messages for path in [*(e.path for e in m.edits), *(t.path for t in m.touches)]]
    return max(folders, key=lambda folder: sum(path.startswith(f"{folder}/") for path in paths))
