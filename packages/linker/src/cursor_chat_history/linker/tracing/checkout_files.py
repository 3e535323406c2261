"""A checkout's files as they are now, for finding lines in them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import LARGEST_FILE, committed_lines, read_lines
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.store import NotFoundError
from cursor_chat_history.store.checksums import checksums_of_lines, without_layout
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.sqlite import Database, read

_LARGEST_DESTINATION = 2**19
_BYTES_SEARCHED = 16 * 2**20
_FILES_SEARCHED = 2000
_STASHES_SEARCHED = 5


class FileVersion(NamedTuple):
    """A file's lines, as they are on disk or as a commit has them."""

    texts: list[str]
    revision: str | None = None
    """None for the file on disk."""


class FileLines:
    """One version of a file, in which a line can be found whatever its layout."""

    def __init__(self, path: str, version: FileVersion) -> None:
        self.path = path
        self.version = version
        self.source = as_source(path, "\n".join(version.texts))

    @cached_property
    def bare(self) -> list[str]:
        """Its lines without their layout."""
        return without_layout(self.source)

    @cached_property
    def joined(self) -> str:
        """Those as one text. A line is looked for in that if it may be rewrapped, or be a part of a line."""
        return "".join(self.bare)

    @cached_property
    def numbers(self) -> dict[str, list[int]]:
        """Where each line stands, by the line without its layout."""
        numbers = defaultdict(list)
        for number, line in enumerate(self.bare, start=1):
            numbers[line].append(number)
        return dict(numbers)

    @cached_property
    def ranks(self) -> list[int]:
        """For each line, how many up to it are not blank."""
        return list(accumulate(1 if line else 0 for line in self.bare))

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Each line without its layout, by its checksum."""
        return dict(zip(checksums_of_lines(self.source), self.bare, strict=True))

    def lines_with(self, checksums: Iterable[str]) -> set[str]:
        """Give the lines that have these checksums, without their layout."""
        return {self.checksums[checksum] for checksum in self.checksums.keys() & checksums}

    def numbers_of(self, checksums: Iterable[str]) -> list[int]:
        """List where the lines with these checksums stand."""
        return [number for line in self.lines_with(checksums) for number in self.numbers[line]]

    def holds(self, line: str) -> bool:
        return line in self._distinct or line in self.joined

    @cached_property
    def _distinct(self) -> set[str]:
        return set(self.bare)


class CheckoutFiles:
    """Reads the files of one checkout, each once, and knows where their lines may have gone."""

    def __init__(self, store: Database, checkout: Checkout, repository_key: int | None) -> None:
        self._store = store
        self._top = checkout.top
        self._git = Git.of(checkout)
        self._repository_key = repository_key
        self._files: dict[str, FileLines] = {}
        self._committed: dict[tuple[str, str], FileLines] = {}
        self._later_names: dict[str, list[str]] = {}

    def file(self, path: str) -> FileLines:
        """Give a file as it is on disk, or as HEAD has it if a sparse checkout leaves it out.

        It is empty if it is gone, is too large or cannot be read.
        """
        if path not in self._files:
            location = f"{self._top}/{path}"
            if not os.path.lexists(location) and self._is_sparse and not self.is_changed(path):
                self._files[path] = self.at("HEAD", path)
            else:
                self._files[path] = file_on_disk(location, path)
        return self._files[path]

    def at(self, revision: str, path: str) -> FileLines:
        """Give a file as a commit has it."""
        if (revision, path) not in self._committed:
            version = FileVersion(committed_lines(self._git, revision, path), revision)
            self._committed[revision, path] = FileLines(path, version)
        return self._committed[revision, path]

    @cached_property
    def stashes(self) -> dict[str, dict[str, str]]:
        """The paths that each of the latest stashes changes, with the commits that have those files."""
        stashes = {}
        for line in self._git.text("stash", "list", f"-n{_STASHES_SEARCHED}", "--format=%H %P").splitlines():
            stash, base, _, *untracked = line.split()
            stashes[stash] = dict.fromkeys(
                self._git.names("diff-tree", "-r", "-z", "--name-only", base, stash), stash
            )
            for commit in untracked:
                stashes[stash] |= dict.fromkeys(
                    self._git.names("ls-tree", "-r", "-z", "--name-only", commit), commit
                )
        return stashes

    def stashed(self, stash: str, path: str) -> FileLines:
        """Give a file as a stash has changed it, or else as it is now."""
        commit = self.stashes[stash].get(path)
        return self.at(commit, path) if commit else self.file(path)

    def successors(self, path: str) -> list[FileLines]:
        """List the files that have this name, or one that commits have since given it. None is empty."""
        if path not in self._later_names:
            self._later_names[path] = _later_names(self._store, self._repository_key, path)
        files = map(self.file, [path, *self._later_names[path]])
        return [file for file in files if file.version.texts]

    def destinations(
        self, paths: Collection[str], since: int, until: int = END_OF_TIME_MS
    ) -> Iterator[FileLines]:
        """Give the other files to which lines may have been moved in a span, the likeliest first.

        Only a file that has changed then can have got them. The search ends before it gets slow.
        """
        changed = _changed_between(self._store, self._repository_key, paths, since, until)
        room = _BYTES_SEARCHED
        for path in list(dict.fromkeys([*self.uncommitted_paths(), *changed]))[:_FILES_SEARCHED]:
            with suppress(OSError):
                size = os.path.getsize(f"{self._top}/{path}")
                if path not in paths and size <= min(room, _LARGEST_DESTINATION):
                    room -= size
                    yield self.file(path)

    def uncommitted_paths(self) -> list[str]:
        """List some of the files that are changed or untracked."""
        return [path for path, is_ignored in self._status.items() if not is_ignored][: _FILES_SEARCHED // 4]

    def is_changed(self, path: str) -> bool:
        """Tell whether a file is changed, untracked or ignored."""
        if self._git.folder != self._top:
            return True  # a workspace that git itself does not know
        return path in self._status or path.startswith(self._ignored_folders)

    @cached_property
    def _status(self) -> dict[str, bool]:
        """The paths that differ from HEAD, each with whether git ignores it."""
        if self._git.folder != self._top:
            return {}
        options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching")
        return {entry[len("XY ") :]: entry.startswith("!!") for entry in self._git.names("status", *options)}

    @cached_property
    def _ignored_folders(self) -> tuple[str, ...]:
        return tuple(name for name in self._status if name.endswith("/"))

    @cached_property
    def _is_sparse(self) -> bool:
        return self._git.text("config", "--type=bool", "--default=false", "core.sparseCheckout") == "true"


def file_on_disk(location: str, path: str) -> FileLines:
    """Read a file. It is empty if it is gone, is too large or cannot be read."""
    texts = []
    with suppress(NotFoundError, OSError):
        if os.path.isfile(location) and os.path.getsize(location) <= LARGEST_FILE:
            texts = read_lines(location)
    return FileLines(path, FileVersion(texts))


def _later_names(store: Database, repository_key: int | None, path: str) -> list[str]:
    """List the names that commits have since given a file."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """WITH RECURSIVE named (name) AS (
                VALUES (:path)
                UNION
                SELECT path
                FROM named
                CROSS JOIN commit_files ON old_path = name
                CROSS JOIN repository_commits USING (commit_key)
                WHERE repository_key = :repository)
            SELECT name FROM named WHERE name != :path""",
            path=path,
            repository=repository_key,
        )


def _changed_between(
    store: Database, repository_key: int | None, paths: Collection[str], since: int, until: int
) -> list[str]:
    """List the files that commits have changed in a span, beginning with those changed with `paths`."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT path
            FROM repository_commits
            CROSS JOIN commit_files USING (commit_key)
            WHERE repository_key = :repository AND committed_at BETWEEN :since AND :until AND status != 'D'
            GROUP BY path
            ORDER BY max(commit_key IN (SELECT commit_key FROM commit_files WHERE path IN :paths)) DESC,
                max(committed_at) DESC, path
            LIMIT :limit""",
            repository=repository_key,
            paths=list(paths),
            since=since,
            until=until,
            limit=_FILES_SEARCHED,
        )
