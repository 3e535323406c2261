"""Another program's JSON settings. One that we cannot understand is never written."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from cursor_chat_history.hooks.install import json_text
from cursor_chat_history.hooks.install.changes import Plan, Refusal
from cursor_chat_history.hooks.install.json_text import Keys
from cursor_chat_history.hooks.install.json_values import at, fields_at


class UnsafeToEditError(Exception):
    pass


class SettingsFile:
    def __init__(self, path: Path, created: set[str]) -> None:
        self._path = path
        self._created = created
        try:
            saved = path.read_bytes().decode() if os.path.lexists(path) else ""
            self.text = saved if saved.strip("\ufeff \t\r\n") else "{}\n"
            if not isinstance(self._data(), dict):
                raise UnsafeToEditError("it is not a JSON object")
        except OSError as error:
            raise UnsafeToEditError(error.strerror) from error
        except (ValueError, RecursionError) as error:
            raise UnsafeToEditError(f"it is not plain JSON ({error})") from error

    def get(self, *keys: str) -> object:
        return at(self._data(), *keys)

    def add(self, container: Sequence[str], key: str | None, value: object) -> None:
        """To an object under `key`, or to a list. Containers are made as needed."""
        for depth in range(1, len(container) + 1):
            empty: object = [] if key is None and depth == len(container) else {}
            if container[depth - 1] not in fields_at(self.get(*container[: depth - 1])):
                self.text = json_text.added(self.text, container[: depth - 1], container[depth - 1], empty)
                self._created.add(self._name(container[:depth]))
            elif type(self.get(*container[:depth])) is not type(empty):
                raise UnsafeToEditError(f"its `{'.'.join(container[:depth])}` is not what we expected")
        self.text = json_text.added(self.text, container, key, value)

    def add_default(self, key: str, value: object) -> None:
        if key not in fields_at(self.get()):
            self.add([], key, value)
            self._created.add(self._name([key]))

    def remove(self, keys: Keys) -> None:
        self.text = json_text.removed(self.text, keys)

    def prune(self) -> None:
        """Take out the containers that we made, if they are empty, and the defaults that we set."""
        made = [
            name.removeprefix(self._name([])).split("/")
            for name in self._created
            if name.startswith(self._name([]))
        ]
        for keys in sorted(made, key=lambda keys: (-len(keys), not isinstance(self.get(*keys), dict | list))):
            value = self.get(*keys)
            if value in ([], {}) or (isinstance(value, int) and len(fields_at(self.get())) == 1):
                self.remove(keys)
            self._created.discard(self._name(keys))

    def _data(self) -> object:
        return json.loads(self.text.lstrip("\ufeff"))

    def _name(self, keys: Sequence[str]) -> str:
        return f"{self._path}#{'/'.join(keys)}"


def edit_settings(plan: Plan, path: Path, edit: Callable[[SettingsFile], None], remedy: str) -> bool:
    """Plan the edit, or else a refusal. Returns whether it can be made."""
    try:
        settings = SettingsFile(path, plan.manifest.created)
        before = settings.text
        edit(settings)
        if settings.text != before and path.exists() and not path.stat().st_mode & 0o200:
            raise UnsafeToEditError("it is read-only")
    except UnsafeToEditError as error:
        plan.refusals.append(Refusal(path, str(error), remedy))
        return False
    is_ours_and_empty = str(path) in plan.manifest.created and not settings.get() and not path.is_symlink()
    if settings.text != before:
        plan.write(path, None if is_ours_and_empty else settings.text.encode())
    return True
