"""Another program's settings, in JSON or TOML. A file that we cannot understand is never written."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from cursor_chat_history.hooks.agents import Agent
from cursor_chat_history.hooks.install.formats import (
    Keys,
    as_toml,
    at,
    fields_at,
    json_with,
    json_without,
    parse_toml,
    plain_json,
    toml_with,
    toml_without,
)
from cursor_chat_history.hooks.install.plan import Plan, Refusal


class UnsafeToEditError(Exception):
    """A settings file must be left alone. The message gives the cause."""


class Settings:
    """A JSON settings file, as it will be once the plan so far is carried out."""

    def __init__(self, plan: Plan, agent: Agent, path: Path) -> None:
        self._path = path
        self._allows_comments = agent.allows_comments
        self._created = plan.manifest.created
        try:
            saved = plan.content(path)
            if saved is None and os.path.lexists(path):
                saved = path.read_bytes()  # a folder or a dead link, which the error will tell
            self.text = self._initial_text((saved or b"").decode())
        except OSError as error:
            raise UnsafeToEditError(error.strerror) from error
        except UnicodeDecodeError as error:
            raise UnsafeToEditError("it is not UTF-8") from error
        if not isinstance(self._data(), dict):
            raise UnsafeToEditError("it is not a JSON object")

    def get(self, *keys: str) -> object:
        """Give the value that `keys` lead to, or None."""
        return at(self._data(), *keys)

    def is_empty(self) -> bool:
        return self.text.strip("\ufeff \t\r\n") in ("", "{}")

    def add(self, container: Sequence[str], key: str | None, value: object) -> None:
        """Add a value to an object under `key`, or to a list. Containers are made as needed."""
        for depth in range(1, len(container) + 1):
            empty: object = [] if key is None and depth == len(container) else {}
            if container[depth - 1] not in fields_at(self.get(*container[: depth - 1])):
                self.text = json_with(self.text, container[: depth - 1], container[depth - 1], empty)
                self._created.add(self._manifest_name(container[:depth]))
            elif type(self.get(*container[:depth])) is not type(empty):
                raise UnsafeToEditError(f"its `{'.'.join(container[:depth])}` is not what we expected")
        self.text = json_with(self.text, container, key, value)

    def add_default(self, key: str, value: object) -> None:
        """Set a top-level key unless it is there, noting that `prune` may take it out."""
        if key not in fields_at(self.get()):
            self.add([], key, value)
            self._created.add(self._manifest_name([key]))

    def remove(self, keys: Keys) -> None:
        self.text = json_without(self.text, keys)

    def prune(self, *top_keys: str) -> None:
        """Under each key in turn, take out the empty containers that we made, and a default left alone."""
        prefix = self._manifest_name([])
        made = [name.removeprefix(prefix).split("/") for name in self._created if name.startswith(prefix)]
        for top_key in top_keys:
            for keys in sorted((keys for keys in made if keys[0] == top_key), key=len, reverse=True):
                value = self.get(*keys)
                if value in ([], {}) or (isinstance(value, int) and len(fields_at(self.get())) == 1):
                    self.remove(keys)
                self._created.discard(self._manifest_name(keys))

    def _initial_text(self, text: str) -> str:
        return text if text.strip("\ufeff \t\r\n") else "{}\n"

    def _data(self) -> object:
        text = plain_json(self.text) if self._allows_comments else self.text
        try:
            return json.loads(text.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise UnsafeToEditError(f"it is not plain JSON ({error})") from error

    def _manifest_name(self, keys: Sequence[str]) -> str:
        """Give the name under which the manifest lists a container of this file."""
        return f"{self._path}#{'/'.join(keys)}"


class _TomlSettings(Settings):
    def add(self, container: Sequence[str], key: str | None, value: object) -> None:
        (table,) = container
        if key is None or not isinstance(self.get(table), dict | None):
            raise UnsafeToEditError(f"its `{table}` is not what we expected")
        self.text = toml_with(self.text, table, key, value)

    def remove(self, keys: Keys) -> None:
        self.text = toml_without(self.text, keys)

    def _initial_text(self, text: str) -> str:
        return text

    def _data(self) -> object:
        try:
            return parse_toml(self.text)
        except TOMLKitError as error:
            raise UnsafeToEditError(f"it is not valid TOML ({error})") from error


def read_settings(plan: Plan, agent: Agent, path: Path) -> Settings:
    """Read a JSON or TOML file as the plan so far leaves it. Raises `UnsafeToEditError`."""
    if path.suffix == ".toml":
        return _TomlSettings(plan, agent, path)
    return Settings(plan, agent, path)


def written_as(path: Path, data: dict[str, object]) -> str:
    """Write out settings in the language of that file."""
    if path.suffix == ".toml":
        return as_toml(data)
    return json.dumps(data, indent=2)


def edit_settings(
    plan: Plan, agent: Agent, path: Path, edit: Callable[[Settings], None], remedy: str
) -> bool:
    """Plan the edit, or else a refusal. Returns whether it can be made."""
    try:
        settings = read_settings(plan, agent, path)
        before = settings.text
        edit(settings)
        if settings.text == before:
            return True
        settings.get()  # what we leave must be as readable as what we found
        if path.exists() and not path.stat().st_mode & 0o200:
            raise UnsafeToEditError("it is read-only")
    except UnsafeToEditError as error:
        plan.refusals.append(Refusal(path, str(error), remedy))
        return False
    if str(path) in plan.manifest.created and settings.is_empty() and not path.is_symlink():
        plan.write(path, None)
    else:
        plan.write(path, settings.text.encode())
    return True
