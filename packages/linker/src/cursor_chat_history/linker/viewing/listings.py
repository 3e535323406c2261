"""Which files may be shown: those that git tracks or a conversation wrote, unless git ignores them.

A path from outside is only ever looked up in such a listing. Nothing is opened unless it is found there.
"""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.viewing.projects import Project
from cursor_chat_history.store import NotFoundError, Store
from cursor_chat_history.store.exclusions import excluded
from cursor_chat_history.store.overviews import written_paths, written_under
from cursor_chat_history.store.text import is_within, shortened, storable

_NOTHING_IGNORED = 1


class ShownFile(NamedTuple):
    """A file that was found in a listing."""

    project: Project
    path: str
    revision: str | None
    """A whole hash, or None for the file on disk."""

    @property
    def location(self) -> str:
        return posixpath.join(self.project.top, self.path)


@dataclass
class Listing:
    """Remembers what it has read, so make one for each question."""

    store: Store
    project: Project
    revision: str | None = None

    def file(self, path: str) -> ShownFile:
        if not self.has(path):
            raise NotFoundError(
                f"{shortened(path, 200)} is not shown. Only files that git tracks or that a conversation "
                "wrote are, and none that is ignored or excluded."
            )
        return ShownFile(self.project, path, self.revision)

    def has(self, path: str) -> bool:
        is_known = path in self._tracked or path in self._written
        if not is_known or not self._not_excluded([path]):
            return False
        if self.project.git_dir is None:
            return path in self._written
        return path not in ignored_among(self.project.git, [path])

    def paths(self) -> list[str]:
        """List them all."""
        if self.project.git_dir is None:
            return self._not_excluded(self._written)
        git = self.project.git
        if self.revision:
            return self._not_excluded(self._tracked - ignored_among(git, self._tracked))
        ignored = git.names("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        untracked = git.names("ls-files", "-z", "--others", "--exclude-standard")
        return self._not_excluded(self._tracked.difference(ignored) | self._written.intersection(untracked))

    @cached_property
    def _tracked(self) -> set[str]:
        if self.project.git_dir is None:
            return set()
        command = ("ls-tree", "-rz", "--name-only", self.revision) if self.revision else ("ls-files", "-z")
        # `why` cannot be asked about a name that is not UTF-8, or that holds a line feed.
        names = self.project.git.names(*command)
        return {name for name in names if name == storable(name) and "\n" not in name}

    @cached_property
    def _written(self) -> set[str]:
        if self.revision:
            return set()
        if self.project.git_dir:
            names = written_paths(self.store, self.project.git_dir)
        else:
            names = written_under(self.store, self.project.top)
        # A repository inside the project has its own rules of what is ignored.
        own_top = self.project.top if self.project.git_dir else None
        checkouts = Checkouts()
        untracked = (name for name in names - self._tracked if ".git" not in name.split("/"))
        return {name for name in untracked if checkouts.top_of(f"{self.project.top}/{name}") == own_top}

    def _not_excluded(self, paths: Collection[str]) -> list[str]:
        return not_excluded(self.store, self.project, paths)


def not_excluded(store: Store, project: Project, paths: Collection[str]) -> list[str]:
    """Leave out what is in an excluded folder of the project."""
    top = project.checkout.main_top if project.git_dir else project.top
    kept = list(paths)
    for folder in excluded(store, "project"):
        for root in {top, project.top}:
            if is_within(folder, root):
                kept = [path for path in kept if not is_within(f"{root}/{path}", folder)]
    return kept


def ignored_among(git: Git, paths: Collection[str]) -> set[str]:
    """Pick those that today's rules ignore, tracked or not, and those of which git will not tell."""
    probes = {f"./{path}": path for path in paths}  # so that a leading colon is not taken for magic
    if not probes:
        return set()
    try:
        ignored = git.names("check-ignore", "--no-index", "--stdin", "-z", given=probes)
    except GitError as error:
        if error.status == _NOTHING_IGNORED:
            return set()
        if error.status is None:  # git did not run at all
            raise
        return _ignored_by_halves(git, list(paths))
    return {probes[probe] for probe in ignored}


def _ignored_by_halves(git: Git, paths: list[str]) -> set[str]:
    """Git refuses the whole question for one path whose folder has become a symbolic link."""
    if len(paths) == 1:
        return set(paths)
    middle = len(paths) // 2
    return ignored_among(git, paths[:middle]) | ignored_among(git, paths[middle:])
