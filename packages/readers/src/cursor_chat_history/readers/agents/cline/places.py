"""Where Cline and its forks keep things."""

import os
import re
from functools import lru_cache
from pathlib import Path

from cursor_chat_history.readers.agents.common.folders import agent_folders
from cursor_chat_history.readers.formats.editor_folders import VS_CODE, remote_user_folders, user_folders
from cursor_chat_history.readers.formats.files import SourceFile, existing
from cursor_chat_history.readers.formats.report import Report

TASK_ROWS = "ui_messages.json"
TASK_HISTORY = "api_conversation_history.json"
FOLDER_VARIABLES = ("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR")

_EDITORS = (*VS_CODE, "Cursor", "Windsurf", "Devin")


def session_folders() -> list[Path]:
    return agent_folders("CLINE_SESSION_DATA_DIR", *(folder / "sessions" for folder in _data_folders()))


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
    homes = agent_folders("CLINE_DIR", Path.home() / ".cline")
    return agent_folders("CLINE_DATA_DIR", *(home / "data" for home in homes))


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
