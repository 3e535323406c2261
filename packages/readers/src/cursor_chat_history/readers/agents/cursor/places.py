"""Where Cursor keeps things."""

import os
from pathlib import Path

from cursor_chat_history.readers.formats.editor_folders import user_folders


def editor_databases() -> list[Path]:
    if chosen := os.environ.get("CURSOR_DB_PATH"):
        return [Path(chosen).expanduser().absolute()]
    return [Path(user, "globalStorage", "state.vscdb") for user in user_folders("Cursor")]


def workspace_storage(database: Path) -> Path:
    return database.parent.parent / "workspaceStorage"


def home_folder() -> Path:
    return Path.home() / ".cursor"


def cli_folders() -> list[Path]:
    chosen, config = os.environ.get("CURSOR_CONFIG_DIR"), os.environ.get("XDG_CONFIG_HOME")
    usual = [Path(config or Path.home() / ".config", "cursor"), home_folder()]
    return list(dict.fromkeys([Path(chosen), *usual] if chosen else usual))
