"""Where Cline and its forks keep things."""

import os
import re
from functools import lru_cache
from pathlib import Path

from cursor_chat_history.readers.formats.editor_folders import VS_CODE, user_folders
from cursor_chat_history.readers.formats.files import SourceFile, existing
from cursor_chat_history.readers.formats.report import Report

TASK_ROWS = "ui_messages.json"
TASK_HISTORY = "api_conversation_history.json"


def sessions_folder() -> Path:
    return Path(os.environ.get("CLINE_SESSION_DATA_DIR") or _data_folder() / "sessions")


def task_folders(extension: str, storage_setting: str) -> list[str]:
    """The extension's `tasks` folder in each editor, and wherever else it may have been told to put one.

    The forks have a setting for that. Cline has none, and uses its data folder.
    """
    users = user_folders(*VS_CODE, "Cursor", "Windsurf")
    storages = [os.path.join(user, "globalStorage", extension) for user in users]
    if storage_setting:
        for settings in existing((os.path.join(user, "settings.json") for user in users), Report()):
            storages.append(_custom_storage(settings, storage_setting))
    else:
        storages.append(str(_data_folder()))
    return [os.path.join(storage, "tasks") for storage in storages if storage]


def _data_folder() -> Path:
    home = Path(os.environ.get("CLINE_DIR") or Path.home() / ".cline")
    return Path(os.environ.get("CLINE_DATA_DIR") or home / "data")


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
