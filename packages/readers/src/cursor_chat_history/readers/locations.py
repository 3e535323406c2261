"""Claude Code's folders."""

# MERGED readers.agents.claude_code.places: Claude Code's folders.
# MERGED readers.agents.cline.places: Where Cline and its forks keep things.
# MERGED readers.agents.cursor.places: Where Cursor keeps things.
# MERGED readers.agents.common.folders: Where an agent keeps its state. This is used before every question, so it imports no parser.
# MERGED readers.formats.agent_folders: An agent's folder, of which someone with two accounts has two.
# MERGED readers.formats.editor_folders: Where editors built on VS Code keep their state. Used before every question, so it imports no parser.

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from cursor_chat_history.readers.formats.files import Report, SourceFile, children, existing, walk
from cursor_chat_history.store.paths import folders_named_by

FOLDER_VARIABLE = "CLAUDE_CONFIG_DIR"

TASK_ROWS = "ui_messages.json"
TASK_HISTORY = "api_conversation_history.json"
FOLDER_VARIABLES = ("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR")

VS_CODE = ("Code", "Code - Insiders", "VSCodium")

_EDITORS = (*VS_CODE, "Cursor", "Windsurf", "Devin")

TRANSCRIPTS = "agent-transcripts"
"""The folder of transcripts in each of `~/.cursor/projects/`."""

_SERVERS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "VSCodium": ".vscodium-server",
    "Cursor": ".cursor-server",
    "Windsurf": ".windsurf-server",
}


def projects_folders() -> list[Path]:
    """List the folders of transcripts, one for each account."""
    folders = agent_folders_agent_folders(FOLDER_VARIABLE, Path.home() / ".claude")
    return distinct(folder / "projects" for folder in folders)


def session_folders() -> list[Path]:
    return folders_agent_folders(
        "CLINE_SESSION_DATA_DIR", *(folder / "sessions" for folder in _data_folders())
    )


def task_folders(extension: str, storage_setting: str) -> list[str]:
    """The extension's `tasks` folder in each editor, and wherever else it may have been told to put one.

    The forks have a setting for that. Cline has none, and uses its data folder.
    """
    local = user_folders(*_EDITORS)
    remote = remote_user_folders(*_EDITORS)
    storages = [os.path.join(user, "globalStorage", extension) for user in (*local, *remote)]
    if storage_setting:
        folders = [*local, *(os.path.join(os.path.dirname(user), "Machine") for user in remote)]
        for settings in existing((os.path.join(folder, "settings.json") for folder in folders), Report()):
            storages.append(_custom_storage(settings, storage_setting))
    else:
        storages += map(str, _data_folders())
    return [os.path.join(storage, "tasks") for storage in dict.fromkeys(storages) if storage]


def _data_folders() -> list[Path]:
    homes = folders_agent_folders("CLINE_DIR", Path.home() / ".cline")
    return folders_agent_folders("CLINE_DATA_DIR", *(home / "data" for home in homes))


@lru_cache(maxsize=32)
def _custom_storage(settings: SourceFile, setting: str) -> str:
    """The path that an editor's settings give for `setting`, or an empty string."""
    try:
        text = Path(settings.path).read_text(encoding="utf-8-sig")
        # json5 is slow to import and to run, and nearly everyone leaves the setting out or empty.
        if not re.search(re.escape(setting) + r'(?!"\s*:\s*"")', text):
            return ""
        import json5

        values = json5.loads(text)
    except (OSError, ValueError, RecursionError):
        return ""
    if isinstance(values, dict) and isinstance(values.get(setting), str):
        return str(values[setting])
    return ""


def editor_databases() -> list[Path]:
    """The editor's main database. Under WSL there may be one on the Windows side too."""
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen:
        return [Path(chosen).expanduser().absolute()]
    return [Path(user, "globalStorage", "state.vscdb") for user in user_folders("Cursor")]


def workspace_storage(database: Path) -> Path:
    """The folder that has the state of each window, given the main database."""
    return database.parent.parent / "workspaceStorage"


def cli_chat_folders() -> list[Path]:
    """Where the command-line agent may keep its chats: its own, and those that it ran for another editor."""
    configuration = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    folders = folders_agent_folders(
        "CURSOR_CONFIG_DIR", Path(configuration, "cursor"), Path.home() / ".cursor"
    )
    return [folder / name for folder in folders for name in ("chats", "acp-sessions")]


def project_folders() -> list[Path]:
    """The folders that have one for each project, with its transcripts."""
    return [
        folder / "projects" for folder in folders_agent_folders("CURSOR_DATA_DIR", Path.home() / ".cursor")
    ]


def transcript_files(report: Report) -> Iterator[SourceFile]:
    for folder in project_folders():
        for project in children(folder, report):
            yield from walk(os.path.join(project.path, TRANSCRIPTS), (".jsonl", ".txt"), 2, report)


def folders_agent_folders(variable: str, *usual: Path) -> list[Path]:
    """The folders that the variable names or has named, and then the usual ones."""
    return list(dict.fromkeys([*map(Path, folders_named_by(variable)), *usual]))


def agent_folders_agent_folders(variable: str, default: Path) -> list[Path]:
    """List each folder that the variable names or has named, and then the default one."""
    return [*map(Path, folders_named_by(variable)), default]


def distinct(paths: Iterable[Path]) -> list[Path]:
    """Keep the first of paths that lead to one place. Accounts often share a history through a link."""
    by_target: dict[str, Path] = {}
    for path in paths:
        by_target.setdefault(os.path.realpath(path), path)
    return list(by_target.values())


def user_folders(*editors: str) -> list[str]:
    """The `User` folder of each editor, whether or not it is installed."""
    return [os.path.join(root, editor, "User") for root in _configuration_roots() for editor in editors]


def remote_user_folders(*editors: str) -> list[str]:
    """The `User` folder of each editor's server. Extensions run there under SSH, WSL and dev containers."""
    home = os.path.expanduser("~")
    return [os.path.join(home, _SERVERS[editor], "data", "User") for editor in editors if editor in _SERVERS]


def _configuration_roots() -> list[str]:
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        roots = [os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming")]
    elif sys.platform == "darwin":
        roots = [os.path.join(home, "Library", "Application Support")]
    else:
        roots = [os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")]
        if os.environ.get("WSL_DISTRO_NAME"):  # the window, and so its state, is on the Windows side
            profiles = [os.path.join(user, "AppData", "Roaming") for user in glob.glob("/mnt/c/Users/*")]
            roots += [profile for profile in profiles if os.access(profile, os.W_OK)]
    return roots
