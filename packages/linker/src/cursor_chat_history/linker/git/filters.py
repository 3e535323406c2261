"""Telling whether a clean filter, such as one that encrypts, hides a file's lines from git."""

import os
import re
from contextlib import suppress
from functools import cached_property

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.store.code_lines import Lines

_LFS_POINTER = re.compile(r"(?:version https://\S+\n)?oid sha256:[0-9a-f]+\n(?:size \d+\n)?")


class CleanFilters:
    """The filters of one checkout. None is ever run: what git has is compared with what is on disk."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._filters: dict[str, str | None] = {}
        self._versions: dict[str, tuple[set[str], set[str]]] = {}

    def look_up(self, paths: list[str]) -> None:
        """Ask git at once which of these files have a filter. Call it before `hides`."""
        unknown = [path for path in paths if path not in self._filters]
        if not (unknown and self._configured):
            return
        self._filters |= dict.fromkeys(unknown)
        with suppress(GitError):
            fields = self._git.names("check-attr", "-z", "--stdin", "filter", given=unknown)
            for path, name in zip(fields[::3], fields[2::3], strict=False):
                self._filters[path] = name if name in self._configured else None

    def hides(self, path: str, added: str) -> bool:
        """Tell whether the text that a commit added to a file is a filter's work, and not its writer's."""
        if _LFS_POINTER.fullmatch(added):
            return True
        name = self._filters.get(path)
        if name is None:
            return False
        in_git, made_by_filter = self._compare(path)
        if not in_git:  # it has gone, or is on another branch
            in_git, made_by_filter = self._compare(self._another_file_of(name))
        lines = _distinctive(added)
        return len(made_by_filter) * 2 > len(in_git) or len(made_by_filter & lines) * 2 > len(lines)

    @cached_property
    def _configured(self) -> set[str]:
        """The names of the filters that are set up, other than LFS, which is known by its pointers."""
        with suppress(GitError):  # which is also how it says that there are none
            keys = self._git.text("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$")
            return {key.removeprefix("filter.").rpartition(".")[0] for key in keys.split("\n")} - {"lfs"}
        return set()

    def _another_file_of(self, name: str) -> str:
        with suppress(GitError):
            return next(iter(self._git.names("ls-files", "-z", "--", f":(attr:filter={name})")), "")
        return ""

    def _compare(self, path: str) -> tuple[set[str], set[str]]:
        """Give the lines that git has of a file, and those of them that are not on disk."""
        if path not in self._versions:
            self._versions[path] = set(), set()
            with suppress(GitError, OSError), open(os.path.join(self._git.folder, path), "rb") as file:
                in_git = _distinctive(self._git.text("cat-file", "blob", f":0:{path}"))
                self._versions[path] = in_git, in_git - _distinctive(file.read().decode(errors="replace"))
        return self._versions[path]


def _distinctive(text: str) -> set[str]:
    return set(Lines(text, "").added.distinctive)
