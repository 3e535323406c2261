"""Finding the repository around a path, from the file system alone: this runs before every query."""

import os
import posixpath
import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cursor_chat_history.readers import Report, absolute_path
from cursor_chat_history.readers.formats.files import children, existing, fingerprint
from cursor_chat_history.store.paths import as_spelt_on_disk, joined_as_on_disk, resolved

# These are links to the files of whichever process follows them. Ours would not be the agent's.
_OWN_TO_EACH_PROCESS = ("/dev/std", "/dev/fd/", "/proc/")
_MOST_LINKS = 40
_IGNORES_CASE = re.compile(rb"^\s*ignorecase\s*=\s*true", re.IGNORECASE | re.MULTILINE)


class Checkout(NamedTuple):
    """A working folder of a repository: its main one, or a worktree."""

    top: str
    git_dir: str
    """The common directory, which is the same for all of a repository's worktrees."""

    @property
    def main_top(self) -> str:
        """The repository's main folder, or this one if that cannot be told."""
        return posixpath.dirname(self.git_dir) if self.git_dir.endswith("/.git") else self.top


class Located(NamedTuple):
    """A file or folder, as a path in a checkout."""

    checkout: Checkout
    path: str
    """Relative to the checkout's top; empty for the top itself."""


class Checkouts:
    """Finds the checkouts around paths. It remembers every folder, so make one for each sync."""

    def __init__(self) -> None:
        self._around: dict[str, Checkout | None] = {}
        self._real: dict[str, str] = {}
        self._found: list[Checkout] = []
        self._in_main: dict[str, str | None] = {}
        self._ignores_case = cache(_ignores_case)

    def locate(self, location: str) -> Located | None:
        """Find the nearest repository. Neither the file nor its folder need still exist."""
        real = self._real_path(location)
        if not real:
            return None
        checkout = self._checkout_around(real)
        if checkout is None:
            return None
        if self._ignores_case(checkout.git_dir) and not os.path.lexists(real):
            real = checkout.top + as_spelt_on_disk(real, ignores_case=True)[len(checkout.top) :]
        return Located(checkout, real[len(checkout.top) :].lstrip("/"))

    def top_of(self, location: str) -> str | None:
        """Give the top folder of the nearest checkout."""
        located = self.locate(location)
        return located.checkout.top if located else None

    def in_main_checkout(self, location: str) -> str | None:
        """Name the same file or folder with no links in its path, and in its repository's main folder."""
        if location not in self._in_main:
            located = self.locate(location)
            in_main = located and f"{located.checkout.main_top}/{located.path}".rstrip("/")
            self._in_main[location] = in_main or self._real_path(location)
        return self._in_main[location]

    def found(self) -> list[Checkout]:
        """List every checkout that has been met so far."""
        return list(self._found)

    def _real_path(self, location: str) -> str | None:
        if location[1:2] == ":" and os.name != "nt":  # a Windows path, which only WSL can reach
            location = f"/mnt/{location[0]}{location[2:]}"
        if location.startswith(_OWN_TO_EACH_PROCESS):
            return None
        folder, name = posixpath.split(location)
        try:
            if not folder:  # a bare drive
                return real_path(location)
            if folder not in self._real:
                self._real[folder] = real_path(folder)
            if os.path.islink(location) and not _leads_to_own_stream(location):
                return real_path(location)
            return joined_as_on_disk(self._real[folder], name)
        except ValueError:  # a name that no file system allows
            return None

    def _checkout_around(self, path: str) -> Checkout | None:
        climbed = []
        while path not in self._around:
            climbed.append(path)
            git_dir = _common_directory(path)
            parent = posixpath.dirname(path)
            if git_dir:
                self._found.append(Checkout(path, git_dir))
                self._around[path] = self._found[-1]
            elif parent in (path, ""):
                self._around[path] = None
            else:
                path = parent
        self._around |= dict.fromkeys(climbed, self._around[path])
        return self._around[path]


def _leads_to_own_stream(link: str) -> bool:
    """Tell whether a link goes by way of `/dev/stderr` or the like, as a container's log file often does."""
    for _ in range(_MOST_LINKS):
        link = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        if link.startswith(_OWN_TO_EACH_PROCESS):
            return True
        if not os.path.islink(link):
            break
    return False


def real_path(path: str | os.PathLike[str]) -> str:
    """Resolve symbolic links, and write the path as the store does, in the disk's letter case."""
    real = resolved(os.fspath(path))
    return absolute_path(real) or real


def checkout_at(path: str | os.PathLike[str]) -> Checkout | None:
    """Find the checkout around a path, which need not exist."""
    located = Checkouts().locate(real_path(path))
    return located.checkout if located else None


def checkout_of(folder: str | None) -> Checkout | None:
    """Find the checkout that holds a folder, if that exists."""
    if not folder or not os.path.isdir(folder):
        return None
    return checkout_at(folder)


def refs_stamp(git_dir: str) -> str:
    """Make a stamp that changes when a branch or a HEAD does. A ref's change touches its folder."""
    report = Report()
    watched = [f"{git_dir}/{name}" for name in ("HEAD", "packed-refs", "reftable/tables.list", "shallow")]
    for worktree in children(f"{git_dir}/worktrees", report):
        watched += [f"{worktree.path}/HEAD", f"{worktree.path}/reftable/tables.list"]
    folders = [f"{git_dir}/refs/heads", f"{git_dir}/refs/remotes"]
    for folder in folders:
        folders += [entry.path for entry in children(folder, report) if entry.is_dir()]
    return fingerprint(existing(watched + folders, report))


def folder_fingerprint(git_dir: str) -> str | None:
    """Give a fingerprint that tells one clone from another, and that moving its folder keeps.

    It is the time when `git init` or `git clone` wrote a file that git never touches again.
    """
    try:
        written_ns = os.stat(f"{git_dir}/description").st_mtime_ns
    except OSError:
        return None
    return str(written_ns) if written_ns % 10**9 else None  # whole seconds could be any repository's


def began_at(git_dir: str) -> int | None:
    """Tell when the repository was made or cloned, in epoch milliseconds."""
    times = []
    with suppress(OSError):
        times.append(os.stat(f"{git_dir}/description").st_mtime_ns // 10**6)
    with suppress(OSError, ValueError, IndexError), open(f"{git_dir}/logs/HEAD", "rb") as reflog:
        times.append(int(reflog.readline().partition(b"\t")[0].split()[-2]) * 1000)
    return min(times, default=None)


def registered_worktrees(git_dir: str) -> list[str]:
    """List the folders of a repository's worktrees. Git remembers a deleted one until it is pruned."""
    pointers = (
        _read_pointer(f"{worktree.path}/gitdir") for worktree in children(f"{git_dir}/worktrees", Report())
    )
    return [posixpath.dirname(pointer) for pointer in pointers if pointer]


def working_folder(git_dir: str, top: str) -> str:
    """Pick a checkout to run git in. It may refuse to run in its own directory, and is right to."""
    for folder in (top, Checkout(top, git_dir).main_top):
        if _git_directory(folder) == git_dir:
            return folder
    living = (folder for folder in registered_worktrees(git_dir) if _git_directory(folder) == git_dir)
    return next(living, git_dir)


def _ignores_case(git_dir: str) -> bool:
    """Tell whether git found, when it made the repository, that its disk takes any letter case."""
    with suppress(OSError), open(f"{git_dir}/config", "rb") as config:
        return _IGNORES_CASE.search(config.read()) is not None
    return False


def _common_directory(top: str) -> str | None:
    return _git_directory(top) or _behind_jj_workspace(top)


def _git_directory(top: str) -> str | None:
    own = f"{top.rstrip('/')}/.git"
    if os.path.isfile(own):
        own = _read_pointer(own) or ""
    if not own or not os.path.lexists(f"{own}/HEAD"):
        return None
    return _read_pointer(f"{own}/commondir") or real_path(own)


def _behind_jj_workspace(top: str) -> str | None:
    """Find the git directory of a second workspace of Jujutsu.

    That has no `.git`, only a file that leads to the first one's repository.
    """
    repository = _read_pointer(f"{top.rstrip('/')}/.jj/repo")
    git_dir = repository and _read_pointer(f"{repository}/store/git_target")
    return git_dir if git_dir and git_dir.endswith("/.git") else None


def _read_pointer(path: str) -> str | None:
    """Give the path that a file such as `.git` or `commondir` points to."""
    with suppress(OSError, ValueError), open(path, encoding="utf-8") as file:
        target = file.read(4096).removeprefix("gitdir:").strip()
        return real_path(os.path.join(os.path.dirname(path), target))
    return None
