"""Our own files on disk (where they live, replacing one, the log of faults), and paths as they are stored.

A stored path is absolute, with forward slashes. Hooks import this on every edit, so it uses `os` alone,
and plain strings.
"""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Mapping
from functools import lru_cache

from cursor_chat_history.store.errors import HistoryError

OWNER_ONLY = 0o600

MAX_LOG_BYTES = 256 * 1024

_ABSOLUTE_PATH = re.compile(r"/|[a-zA-Z]:[\\/]")


def store_path() -> str:
    """Give the path of the user's store, which `CURSOR_LINKS_DB_PATH` overrides."""
    if chosen := os.environ.get("CURSOR_LINKS_DB_PATH"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(_user_data_folder(), "CursorChatHistory", "links.sqlite")


def beside_store(suffix: str) -> str:
    """Name a lock, log or folder that belongs to the store and moves with it: `links.sqlite.inbox`."""
    return f"{store_path()}.{suffix}"


def home_folder() -> str:
    """Give the folder for what must work without the store: the log of faults, and what `setup` installed."""
    return os.path.join(os.path.expanduser("~"), ".cursor-chat-history")


def log_path() -> str:
    """Give the path of the log of faults. It is apart from the store, which may be the fault."""
    return os.path.join(home_folder(), "hooks.log")


def is_within(location: str, folder: str) -> bool:
    """Tell whether a location is the folder or something inside it."""
    return f"{location}/".startswith(f"{folder.rstrip('/')}/")


def after_moves(location: str, moved_folders: Mapping[str, str]) -> str:
    """Tell where a location is now, given folders that have moved and where each went."""
    for old in sorted(moved_folders, key=len, reverse=True):
        if is_within(location, old):
            return moved_folders[old] + location[len(old) :]
    return location


def as_folder(project: str) -> str | None:
    """Spell a project's folder as the store does. None if `project` is a name."""
    project = os.path.expanduser(project)
    if not _ABSOLUTE_PATH.match(project) or "\0" in project:
        return None
    if project[1:2] == ":":
        project = project[0].lower() + project[1:].replace("\\", "/")
    return project.rstrip("/")


def with_root(path: str) -> str:
    """Give a bare drive its slash, since `c:` alone means that drive's current folder."""
    return f"{path}/" if path[1:] == ":" else path


def resolved(path: str) -> str:
    """Resolve a path's links, and spell it as the store does, in the letter case that the disk has."""
    real = os.path.realpath(with_root(path))
    return as_spelt_on_disk(as_folder(real) or real)


def as_spelt_on_disk(location: str, *, ignores_case: bool = False) -> str:
    """Give a path the letter case of its files. Git minds that even where the file system does not."""
    folder, slash, name = location.rpartition("/")
    if not (slash and name):
        return location
    return joined_as_on_disk(as_spelt_on_disk(folder, ignores_case=ignores_case), name, ignores_case)


def joined_as_on_disk(folder: str, name: str, ignores_case: bool = False) -> str:
    """Join a name as its folder spells it. Another case counts if the disk takes it, or if `ignores_case`."""
    folder = folder.removesuffix("/") + "/"
    try:
        names = _names_in(folder, os.stat(folder).st_mtime_ns)
    except (OSError, ValueError):
        return folder + name
    if name in names or not (ignores_case or os.path.lexists(folder + name)):
        return folder + name
    alike = [other for other in names if other.casefold() == name.casefold()]
    return folder + (alike[0] if len(alike) == 1 else name)


def replace_file(path: os.PathLike[str], content: bytes | Iterable[bytes], mode: int | None = None) -> None:
    """Replace a file, or the one that it links to, so that a reader sees the old bytes or the new.

    With no `mode`, an existing file keeps its own.
    """
    from pathlib import Path  # hooks import this package, and cannot wait for it

    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        draft.touch(0o666 if mode is None else OWNER_ONLY, exist_ok=False)
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def log_fault(doing: str, cause: BaseException | str) -> None:
    """Log a fault that nobody was there to see, and never raise.

    An unexpected error is logged by its type and source lines, since its message could quote a chat.
    """
    if isinstance(cause, BaseException) and not isinstance(cause, HistoryError | OSError):
        import traceback

        frames = traceback.extract_tb(cause.__traceback__)[-4:]
        lines = [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames]
        cause = f"{type(cause).__name__} at {' '.join(lines)}"
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = f"{stamp} {doing}: {' '.join(str(cause).split())[:1000]}\n"
    try:
        if os.environ.get("DEBUG_HOOK"):
            sys.stderr.write(line)
        os.makedirs(home_folder(), 0o700, exist_ok=True)
        with open(os.open(log_path(), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "a+b") as log:
            if log.seek(0, os.SEEK_END) > MAX_LOG_BYTES:
                log.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
                newest = log.read().partition(b"\n")[2]
                log.truncate(0)
                log.write(newest)
            log.write(line.encode(errors="replace"))
    except OSError:
        return


def folders_named_by(variable: str) -> list[str]:
    """List the folder that a variable names now, then those that it has named and that still exist.

    Such a variable points an agent at its folder, and someone with two accounts sets only one at a time.
    """
    earlier = [folder for folder in _remembered_folders().get(variable, []) if os.path.isdir(folder)]
    present = _folder_in_variable(variable)
    return list(dict.fromkeys([present, *earlier] if present else earlier))


def remember_folders(*variables: str) -> None:
    """Note the folders that these variables name now."""
    import json
    from pathlib import Path

    remembered = _remembered_folders()
    is_changed = False
    for variable in variables:
        folder = _folder_in_variable(variable)
        if folder and os.path.isdir(folder) and folder not in remembered.get(variable, []):
            remembered.setdefault(variable, []).append(folder)
            is_changed = True
    if is_changed:
        os.makedirs(os.path.dirname(_remembered_folders_path()), 0o700, exist_ok=True)
        replace_file(Path(_remembered_folders_path()), json.dumps(remembered, indent=2).encode(), OWNER_ONLY)


@lru_cache(maxsize=256)
def _names_in(folder: str, _changed_at: int) -> frozenset[str]:
    return frozenset(os.listdir(folder))


def _user_data_folder() -> str:
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming")
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    chosen = os.environ.get("XDG_DATA_HOME", "")
    return chosen if os.path.isabs(chosen) else os.path.join(home, usual)


def _folder_in_variable(variable: str) -> str | None:
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else None


def _remembered_folders() -> dict[str, list[str]]:
    import json  # hooks import this package, and cannot wait for it

    try:
        with open(_remembered_folders_path(), "rb") as file:
            return {variable: list(map(str, folders)) for variable, folders in json.load(file).items()}
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
        return {}  # a damaged list is written afresh as folders are used


def _remembered_folders_path() -> str:
    return beside_store("folders.json")
