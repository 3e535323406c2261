"""Where Cursor keeps things."""

import os
from pathlib import Path

from cursor_chat_history.readers.formats.editor_folders import user_folders

TRANSCRIPTS = "agent-transcripts"
"""The folder of transcripts in each of `~/.cursor/projects/`."""


def editor_databases() -> list[Path]:
    """The editor's main database. Under WSL there may be one on the Windows side too."""
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen:
        return [Path(chosen).expanduser().absolute()]
    return [Path(user, "globalStorage", "state.vscdb") for user in user_folders("Cursor")]


def workspace_storage(database: Path) -> Path:
    """The folder that has the state of each window, given the main database."""
    return database.parent.parent / "workspaceStorage"


def home_folder() -> Path:
    return Path.home() / ".cursor"


def cli_folders() -> list[Path]:
    """Where the command-line agent may keep its state."""
    configuration = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    folders = [Path(configuration, "cursor"), home_folder()]
    chosen = os.environ.get("CURSOR_CONFIG_DIR")
    if chosen:
        folders.insert(0, Path(chosen))
    return list(dict.fromkeys(folders))
