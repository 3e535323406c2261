"""Installers plan changes to files and never make them, so a dry run and a real one cannot differ."""

import difflib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from cursor_chat_history.hooks.capture.log import log_folder
from cursor_chat_history.readers.formats.loose_json import decoded
from cursor_chat_history.store.atomic_files import OWNER_ONLY, replace_file
from cursor_chat_history.store.errors import HistoryError

EXECUTABLE = 0o755
KEPT_SUFFIX = ".kept"
"""Of the folder that holds the hooks which ours run."""


class Manifest(msgspec.Struct):
    """What we made that was not there before, so that `uninstall` takes out that much and no more."""

    created: set[str] = set()
    """Files, folders, and `file#key/key` for a container inside a JSON file."""
    hosts: set[str] = set()
    repositories: set[str] = set()

    @staticmethod
    def path() -> Path:
        return Path(log_folder(), "installed.json")

    @classmethod
    def load(cls) -> "Manifest":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(cls.path().read_bytes(), type=cls)
        return cls()

    def joined(self, other: "Manifest") -> "Manifest":
        return Manifest(
            self.created | other.created, self.hosts | other.hosts, self.repositories | other.repositories
        )

    def save(self) -> None:
        if self == Manifest():
            self.path().unlink(missing_ok=True)
        elif self != self.load():
            self.path().parent.mkdir(mode=0o700, exist_ok=True)
            replace_file(self.path(), msgspec.json.encode(self, order="sorted"), OWNER_ONLY)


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
        return "create" if self.old is None else "delete" if self.new is None else "edit"

    def diff(self) -> list[str]:
        """Only what differs: the rest of another program's settings could be a secret."""
        old, new = ((content or b"").decode(errors="replace") for content in (self.old, self.new))
        if self.path.suffix == ".json":  # it may be all on one line
            old, new = (text and json.dumps(decoded(text) or {}, indent=2) for text in (old, new))
        before, after = old.splitlines(), new.splitlines()
        # A line that only gains a comma has not changed.
        bare_before, bare_after = ([line.removesuffix(",") for line in lines] for lines in (before, after))
        matcher, changed = difflib.SequenceMatcher(None, bare_before, bare_after), []
        for kind, start, end, first, last in matcher.get_opcodes():
            if kind != "equal":
                changed += [f"-{line}" for line in before[start:end]]
                changed += [f"+{line}" for line in after[first:last]]
        return changed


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

    def write(self, path: Path, new: bytes | None, mode: int | None = None) -> None:
        """None deletes the file."""
        old = path.read_bytes() if path.is_file() else None
        if old != new or (new and mode == EXECUTABLE and not os.access(path, os.X_OK)):
            self.changes.append(Change(path, old, new, mode))

    def apply(self) -> None:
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

    def _make(self, change: Change) -> None:
        path, created = change.path, self.manifest.created
        if change.action == "delete":
            path.unlink()
            created.discard(str(path))
            return self._remove_emptied(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        if change.moved_from:
            change.moved_from.replace(path)
            created.discard(str(change.moved_from))
            self._remove_emptied(change.moved_from.parent)
        elif source := change.copied_from:
            _put_in_place(path, lambda draft: shutil.copy2(source, draft, follow_symlinks=False))
        elif change.link_to:
            with suppress(OSError):  # Windows may not allow links; few hooks need their neighbours
                path.symlink_to(change.link_to)
        elif change.replaces_link:
            _put_in_place(path, lambda draft: replace_file(draft, change.new or b"", change.mode))
        else:
            replace_file(path, change.new or b"", change.mode)
        return None

    def _remove_emptied(self, folder: Path) -> None:
        while self._is_ours(folder) and not any(folder.iterdir()):
            folder.rmdir()
            self.manifest.created.discard(str(folder))
            folder = folder.parent

    def _is_ours(self, folder: Path) -> bool:
        return str(folder) in self.manifest.created or folder.suffix == KEPT_SUFFIX


def _put_in_place(path: Path, make: Callable[[Path], object]) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    make(draft)
    draft.replace(path)
