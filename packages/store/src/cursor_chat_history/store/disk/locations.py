"""Where our files live. Hooks import this on every edit, so it uses `os` alone, and plain strings."""

import os
import sys


def store_path() -> str:
    if chosen := os.environ.get("CURSOR_LINKS_DB_PATH"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(_user_data_folder(), "CursorChatHistory", "links.sqlite")


def beside_store(suffix: str) -> str:
    """A lock, log or folder that belongs to the store and moves with it, such as `links.sqlite.inbox`."""
    return f"{store_path()}.{suffix}"


def home_folder() -> str:
    """Holds what must work without the store: the log of faults, and what `setup` installed."""
    return os.path.join(os.path.expanduser("~"), ".cursor-chat-history")


def _user_data_folder() -> str:
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming")
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    chosen = os.environ.get("XDG_DATA_HOME", "")
    return chosen if os.path.isabs(chosen) else os.path.join(home, usual)
