"""The folders that variables have pointed agents at. Someone with two accounts sets only one at a time."""

import os

from cursor_chat_history.store.disk.atomic_files import OWNER_ONLY, replace_file
from cursor_chat_history.store.disk.locations import beside_store


def folders_named_by(variable: str) -> list[str]:
    """List the folder that the variable names now, and then those that it has named and that still exist."""
    earlier = [folder for folder in _remembered().get(variable, []) if os.path.isdir(folder)]
    present = _named_now(variable)
    return list(dict.fromkeys([present, *earlier] if present else earlier))


def remember_folders(*variables: str) -> None:
    """Note the folders that these variables name now."""
    import json
    from pathlib import Path

    remembered = _remembered()
    is_changed = False
    for variable in variables:
        folder = _named_now(variable)
        if folder and os.path.isdir(folder) and folder not in remembered.get(variable, []):
            remembered.setdefault(variable, []).append(folder)
            is_changed = True
    if is_changed:
        os.makedirs(os.path.dirname(_list_path()), 0o700, exist_ok=True)
        replace_file(Path(_list_path()), json.dumps(remembered, indent=2).encode(), OWNER_ONLY)


def _named_now(variable: str) -> str | None:
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else None


def _remembered() -> dict[str, list[str]]:
    import json  # hooks import this package, and cannot wait for it

    try:
        with open(_list_path(), "rb") as file:
            return {variable: list(map(str, folders)) for variable, folders in json.load(file).items()}
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
        return {}  # a damaged list is written afresh as folders are used


def _list_path() -> str:
    return beside_store("folders.json")
