"""Installers plan changes to files and never make them, so a dry run and a real one cannot differ."""

import difflib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cursor_chat_history.hooks.install import json_text
from cursor_chat_history.hooks.install.manifest import Manifest
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.disk import remember_folders, replace_file

EXECUTABLE = 0o755
KEPT_SUFFIX = ".kept"
"""Of the folder that holds the hooks which ours run."""


@dataclass(frozen=True)
class Change:
    path: Path
    old: bytes | None
    new: bytes | None
    mode: int | None = None
    moved_from: Path | None = None
    copied_from: Path | None = None
    """A hook is kept under its new name before another takes the old one, so it is never out of reach."""
    link_to: str | None = None
    replaces_link: bool = False
    """A link at the path gives way, and the file that it leads to is left alone."""

    @property
    def action(self) -> str:
        if self.moved_from or self.copied_from:
            return "move"
        if self.link_to:
            return "link"
        if self.old is None:
            return "create"
        return "delete" if self.new is None else "edit"

    def diff(self) -> list[str]:
        """List only the lines that differ: the rest of another program's settings could be a secret."""
        before = self._lines(self.old)
        after = self._lines(self.new)
        # A line that only gains a comma has not changed.
        matcher = difflib.SequenceMatcher(None, _without_commas(before), _without_commas(after))
        changed = []
        for kind, start, end, first, last in matcher.get_opcodes():
            if kind != "equal":
                changed += [f"-{line}" for line in before[start:end]]
                changed += [f"+{line}" for line in after[first:last]]
        return changed

    def _lines(self, content: bytes | None) -> list[str]:
        text = (content or b"").decode("utf-8-sig", errors="replace")
        if text.strip() and self.path.suffix in (".json", ".jsonc"):  # it may be all on one line
            text = json.dumps(json.loads(json_text.plain(text)), indent=2)
        return text.splitlines()


@dataclass(frozen=True)
class Refusal:
    path: Path
    cause: str
    remedy: str
    """The lines to add, or whatever else the user can do."""


@dataclass
class Plan:
    manifest: Manifest = field(default_factory=Manifest.load)
    changes: list[Change] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    folder_variables: list[str] = field(default_factory=list)
    """Those whose folders are to be read from now on, whether or not they are still set."""

    def content(self, path: Path) -> bytes | None:
        """Give what a file will hold after the changes so far. None if there will be none."""
        planned = self._write_planned_for(path)
        if planned:
            return planned.new
        return path.read_bytes() if path.is_file() else None

    def write(self, path: Path, new: bytes | None, mode: int | None = None) -> None:
        """None deletes the file. This takes the place of an earlier write to it."""
        planned = self._write_planned_for(path)
        if planned:
            self.changes.remove(planned)
        old = path.read_bytes() if path.is_file() else None
        if old != new or (new and mode == EXECUTABLE and not os.access(path, os.X_OK)):
            self.changes.append(Change(path, old, new, mode))

    def apply(self) -> None:
        """Make the changes. The caller has held `install_lock` since before the plan was made."""
        # What is about to be made is noted first. A run that is killed could not note it afterwards.
        for change in self.changes:
            if change.action != "delete":
                new = (path for path in (change.path, *change.path.parents) if not os.path.lexists(path))
                self.manifest.created.update(map(str, new))
        self.manifest.joined(Manifest.load()).save()
        try:
            for change in self.changes:
                self._make(change)
        except OSError as error:
            raise HistoryError(f"Cannot change {change.path}: {error.strerror}.") from error
        finally:
            self.manifest.save()
        remember_folders(*self.folder_variables)

    def _write_planned_for(self, path: Path) -> Change | None:
        """Two hosts, or two accounts, may reach one file by links."""
        real_path = os.path.realpath(path)
        for change in self.changes:
            is_write = change.action not in ("move", "link") and not change.replaces_link
            if is_write and os.path.realpath(change.path) == real_path:
                return change
        return None

    def _make(self, change: Change) -> None:
        path = change.path
        created = self.manifest.created
        if change.action == "delete":
            path.unlink()
            created.discard(str(path))
            self._remove_emptied(path.parent)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if change.moved_from:
            change.moved_from.replace(path)
            created.discard(str(change.moved_from))
            self._remove_emptied(change.moved_from.parent)
        elif change.copied_from:
            _put_in_place(path, partial(shutil.copy2, change.copied_from, follow_symlinks=False))
        elif change.link_to:
            with suppress(OSError):  # Windows may not allow links; few hooks need their neighbours
                path.symlink_to(change.link_to)
        elif change.replaces_link:
            _put_in_place(path, lambda draft: replace_file(draft, change.new or b"", change.mode))
        else:
            replace_file(path, change.new or b"", change.mode)

    def _remove_emptied(self, folder: Path) -> None:
        while self._is_ours(folder) and not any(folder.iterdir()):
            folder.rmdir()
            self.manifest.created.discard(str(folder))
            folder = folder.parent

    def _is_ours(self, folder: Path) -> bool:
        return str(folder) in self.manifest.created or folder.suffix == KEPT_SUFFIX


def _without_commas(lines: list[str]) -> list[str]:
    return [line.removesuffix(",") for line in lines]


def _put_in_place(path: Path, make: Callable[[Path], object]) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    make(draft)
    draft.replace(path)
