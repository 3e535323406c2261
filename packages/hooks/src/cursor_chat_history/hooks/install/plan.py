"""A plan of changes to files, and what every installer needs to make one.

Installers plan changes and never make them, so a dry run and a real one cannot differ.
"""

import difflib
import json
import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

import msgspec
from filelock import FileLock

from cursor_chat_history.hooks.agents import quoted_for_windows
from cursor_chat_history.hooks.install.formats import plain_json
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.paths import OWNER_ONLY, home_folder, remember_folders, replace_file

EXECUTABLE = 0o755
KEPT_SUFFIX = ".kept"
"""Ends the name of the folder that holds the hooks which ours run."""

NAME = "cursor-chat-history-mcp"
FAILURE_LOG = "hook-failed.log"

# These move the store or an agent's history, and an editor may not have been started with them.
_PATH_VARIABLES = (
    "CURSOR_DB_PATH",
    "CURSOR_CONFIG_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "CLINE_DIR",
    "CLINE_DATA_DIR",
    "CLINE_SESSION_DATA_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CURSOR_LINKS_DB_PATH",
)


@dataclass(frozen=True)
class PlannedChange:
    """A file to create, edit, delete, move or link."""

    path: Path
    old: bytes | None
    new: bytes | None
    mode: int | None = None
    moved_from: Path | None = None
    copied_from: Path | None = None
    """A hook to keep under this path before another takes its old one, so that it is never out of reach."""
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
            text = json.dumps(json.loads(plain_json(text)), indent=2)
        return text.splitlines()


@dataclass(frozen=True)
class Refusal:
    """A file that we will not change, and why."""

    path: Path
    cause: str
    remedy: str
    """The lines to add, or whatever else the user can do."""


class Manifest(msgspec.Struct):
    """What we made that was not there before, so that `uninstall` takes out that much and no more."""

    created: set[str] = set()
    """Files, folders, and `file#key/key` for a container inside a JSON file."""
    hosts: set[str] = set()
    """The `Agent.key` of each that was set up. This is the field's name in the saved file."""
    repositories: set[str] = set()
    recalls: bool = False
    """The agents' reads are hooked too."""

    @classmethod
    def load(cls) -> "Manifest":
        """Read the saved manifest. A missing or damaged one is empty."""
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_manifest_path().read_bytes(), type=cls)
        return cls()

    def joined(self, other: "Manifest") -> "Manifest":
        """Give what either lists, with this one's `recalls`."""
        return Manifest(
            self.created | other.created,
            self.hosts | other.hosts,
            self.repositories | other.repositories,
            self.recalls,
        )

    def save(self) -> None:
        """Write it if it has changed. An empty one is deleted."""
        if self == Manifest():
            _manifest_path().unlink(missing_ok=True)
        elif self != self.load():
            _manifest_path().parent.mkdir(mode=0o700, exist_ok=True)
            replace_file(_manifest_path(), msgspec.json.encode(self, order="sorted"), OWNER_ONLY)


@dataclass
class Plan:
    """The changes that an installer would make, those that it refuses, and its notes to the user."""

    manifest: Manifest = field(default_factory=Manifest.load)
    changes: list[PlannedChange] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    folder_variables: list[str] = field(default_factory=list)
    """The variables whose folders are to be read from now on, whether or not they are still set."""

    def content(self, path: Path) -> bytes | None:
        """Give what a file will hold after the changes so far. None if there will be none."""
        planned = self._write_planned_for(path)
        if planned:
            return planned.new
        return path.read_bytes() if path.is_file() else None

    def write(self, path: Path, new: bytes | None, mode: int | None = None) -> None:
        """Plan a file's new content, replacing any earlier write to it. None deletes the file."""
        planned = self._write_planned_for(path)
        if planned:
            self.changes.remove(planned)
        old = path.read_bytes() if path.is_file() else None
        if old != new or (new and mode == EXECUTABLE and not os.access(path, os.X_OK)):
            self.changes.append(PlannedChange(path, old, new, mode))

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

    def _write_planned_for(self, path: Path) -> PlannedChange | None:
        """Find the planned write to a file. Two agents, or two accounts, may reach one file by links."""
        real_path = os.path.realpath(path)
        for change in self.changes:
            is_write = change.action not in ("move", "link") and not change.replaces_link
            if is_write and os.path.realpath(change.path) == real_path:
                return change
        return None

    def _make(self, change: PlannedChange) -> None:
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
            _replace_atomically(path, partial(shutil.copy2, change.copied_from, follow_symlinks=False))
        elif change.link_to:
            with suppress(OSError):  # Windows may not allow links; few hooks need their neighbours
                path.symlink_to(change.link_to)
        elif change.replaces_link:
            _replace_atomically(path, lambda draft: replace_file(draft, change.new or b"", change.mode))
        else:
            replace_file(path, change.new or b"", change.mode)

    def _remove_emptied(self, folder: Path) -> None:
        while self._is_ours(folder) and not any(folder.iterdir()):
            folder.rmdir()
            self.manifest.created.discard(str(folder))
            folder = folder.parent

    def _is_ours(self, folder: Path) -> bool:
        return str(folder) in self.manifest.created or folder.suffix == KEPT_SUFFIX


class HookedRepository(Protocol):
    """What installing git hooks needs to know of a repository. The caller, who can run git, supplies it."""

    top: str
    git_dir: str
    """The directory that all of the repository's worktrees share."""

    def hooks_path(self) -> Path:
        """Tell where git runs hooks from. Raises `HistoryError` if git refuses."""

    def tracks(self, path: str) -> bool:
        """Whether git tracks this path, which is given from the top."""


@dataclass(frozen=True)
class Program:
    """How hooks and agents are to start us: by absolute path, since an editor may have a bare PATH."""

    path: str
    is_on_windows: bool = os.name == "nt"

    @classmethod
    def running(cls) -> "Program":
        """Find the executable of this process.

        Links are not followed: the one that pipx or uv makes outlives an upgrade.
        """
        started = sys.argv[0] if os.path.basename(sys.argv[0]).startswith(NAME) else None
        found = shutil.which(started or NAME) or shutil.which(NAME, path=sysconfig.get_path("scripts"))
        if not found:
            raise HistoryError(f"Cannot find the {NAME} executable for hooks to run. Install it first.")
        return cls(os.path.abspath(found))

    @property
    def environment(self) -> dict[str, str]:
        """The variables of this shell that move the store or an agent's history, as absolute paths."""
        return {
            name: os.path.abspath(os.path.expanduser(os.environ[name]))
            for name in _PATH_VARIABLES
            if os.environ.get(name)
        }

    def shell_lines(self, indent: str = "") -> str:
        """POSIX shell that sets `$program`, and defines `failed` to leave word that it is gone."""
        lines = [f"program={shlex.quote(self.path.replace(os.sep, '/'))}"]
        lines += [
            f'[ -n "${{{name}:-}}" ] || export {name}={shlex.quote(value)}'
            for name, value in self.environment.items()
        ]
        lines += [
            f'failed() {{ echo "$program could not be run" >"$HOME/.cursor-chat-history/{FAILURE_LOG}"; }}'
        ]
        return "".join(f"{indent}{line}\n" for line in lines)

    def windows_hook_command(self, arguments: Sequence[str]) -> str:
        """Write a hook's command for Windows. With no sh, it names the program and sets the variables."""
        words = [self.path, "link", "capture-hook", *arguments]
        for name, value in self.environment.items():
            words += ["--set", f"{name}={value}"]
        return " ".join(quoted_for_windows(word.replace("\\", "/")) for word in words)


def install_lock() -> FileLock:
    """Make the lock that lets one installer run at a time. Never ask or page while holding it."""
    # Beside the manifest, since installers that use different stores still share the agents' settings.
    folder = Path(home_folder())
    folder.mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / "install.lock", mode=OWNER_ONLY)


def carry_out(make_plan: Callable[[], Plan], *, dry_run: bool = False) -> Plan:
    """Make a plan and apply it, under one lock. A dry run writes nothing, and takes no lock.

    A plan holds whole files, so it would undo whatever was written since it read them.
    """
    if dry_run:
        return make_plan()
    with install_lock():
        plan = make_plan()
        plan.apply()
    return plan


def program_run_by(command: str) -> str | None:
    """Find our program in a hook's command that names it."""
    try:
        words = shlex.split(command.replace("\\", "/"))
    except ValueError:
        return None
    return next((word for word in words if os.path.basename(word).lower().startswith(NAME)), None)


def program_named_in(script: str) -> str | None:
    """Find our program in a script that has `Program.shell_lines`."""
    line = next((line.strip() for line in script.splitlines() if line.strip().startswith("program=")), None)
    return shlex.split(line)[0].removeprefix("program=") if line else None


def _without_commas(lines: list[str]) -> list[str]:
    return [line.removesuffix(",") for line in lines]


def _replace_atomically(path: Path, make: Callable[[Path], object]) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    make(draft)
    draft.replace(path)


def _manifest_path() -> Path:
    return Path(home_folder(), "installed.json")
