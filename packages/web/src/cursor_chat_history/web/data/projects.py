"""The projects that the page may show: their folders, their files, and the content of those.

A file may be shown if git tracks it or a conversation wrote it, unless git ignores it or the user excluded
it. A path from outside is only ever looked up in a `FileListing`. Nothing is opened unless it is found there.
"""

import hashlib
import os
import posixpath
import stat
from collections.abc import Collection
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.git.checkouts import Checkout, Checkouts, checkout_of, real_path
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import resolve
from cursor_chat_history.linker.stored_repositories import followed_repositories
from cursor_chat_history.linker.why.target import scope_of
from cursor_chat_history.store import InvalidInputError, NotFoundError, Store
from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.exclusions import excluded
from cursor_chat_history.store.words import shortened, storable
from cursor_chat_history.web.data.overview import linked_paths, recent_folders, written_paths, written_under

ContentKind: TypeAlias = Literal["text", "binary", "large", "link", "submodule", "missing"]

_KEY_DIGITS = 10

_LARGEST_FILE = 8 * 2**20
_SNIFFED_BYTES = 8000  # as many as git looks at
_KINDS_BY_MODE: dict[str, ContentKind] = {"120000": "link", "160000": "submodule"}

_NOTHING_IGNORED = 1  # the exit status of `check-ignore`


class Project(NamedTuple):
    """A checkout, or a folder in no repository where conversations ran."""

    top: str
    git_dir: str | None

    @property
    def key(self) -> str:
        """A digest that stands for it in an address, so that no address needs to name a folder."""
        return hashlib.sha256(os.fsencode(self.top)).hexdigest()[:_KEY_DIGITS]

    @property
    def name(self) -> str:
        return posixpath.basename(self.top) or self.top

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.top)

    @property
    def checkout(self) -> Checkout:
        if self.git_dir is None:
            raise InvalidInputError(f"{self.top} is not in a git repository.")
        return Checkout(self.top, self.git_dir)

    @property
    def git(self) -> Git:
        return Git.of(self.checkout)


class ShownFile(NamedTuple):
    """A file that was found in a listing."""

    project: Project
    path: str
    revision: str | None
    """A whole hash, or None for the file on disk."""

    @property
    def location(self) -> str:
        return posixpath.join(self.project.top, self.path)


class FolderEntry(NamedTuple):
    """A file, or a folder with everything below it."""

    name: str
    path: str
    is_folder: bool
    files: int
    linked_files: int
    """How many of them were changed by a commit, with a conversation linked to that change."""


class FolderContents(NamedTuple):
    """What is in a folder, and how much of it has a conversation behind it."""

    path: str
    entries: list[FolderEntry]
    """Folders come first."""


class FileContent(NamedTuple):
    """A file's lines, or the kind of file that it is if it has none to show."""

    kind: ContentKind
    lines: list[str]
    """Empty unless it is text."""


class FileListing:
    """The files of a project that may be shown, on disk or in a commit.

    It remembers what it has read, so make one for each question.
    """

    def __init__(self, store: Store, project: Project, revision: str | None = None) -> None:
        self.store = store
        self.project = project
        self.revision = resolve(project.git, revision) if revision else None

    def file(self, path: str) -> ShownFile:
        """Look a path up. Raises `NotFoundError` unless it may be shown."""
        if not self.has(path):
            raise NotFoundError(
                f"{shortened(path, 200)} is not shown. Only files that git tracks or that a conversation "
                "wrote are, and none that is ignored or excluded."
            )
        return ShownFile(self.project, path, self.revision)

    def has(self, path: str) -> bool:
        is_known = path in self._tracked or self._written_among([path])
        if not is_known or not self._not_excluded([path]):
            return False
        return self.project.git_dir is None or path not in ignored_among(self.project.git, [path])

    def paths(self) -> list[str]:
        """List all the files that may be shown."""
        if self.project.git_dir is None:
            return self._not_excluded(self._written_among(None))
        git = self.project.git
        if self.revision:
            return self._not_excluded(self._tracked - ignored_among(git, self._tracked))
        ignored = git.names("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        untracked = git.names("ls-files", "-z", "--others", "--exclude-standard")
        return self._not_excluded(self._tracked.difference(ignored) | self._written_among(untracked))

    @cached_property
    def _tracked(self) -> set[str]:
        if self.project.git_dir is None:
            return set()
        command = ("ls-tree", "-rz", "--name-only", self.revision) if self.revision else ("ls-files", "-z")
        # `why` cannot be asked about a name that is not UTF-8, or that holds a line feed.
        names = self.project.git.names(*command)
        return {name for name in names if name == storable(name) and "\n" not in name}

    def _written_among(self, paths: Collection[str] | None) -> set[str]:
        """Pick those of these untracked files, or of all, that a conversation wrote."""
        if self.revision or paths == []:
            return set()
        if self.project.git_dir:
            names = written_paths(self.store, self.project.git_dir)
        else:
            names = written_under(self.store, self.project.top)
        if paths is not None:
            names.intersection_update(paths)
        # A repository inside the project has its own rules of what is ignored.
        own_top = self.project.top if self.project.git_dir else None
        checkouts = Checkouts()
        untracked = (name for name in names - self._tracked if ".git" not in name.split("/"))
        return {name for name in untracked if checkouts.top_of(f"{self.project.top}/{name}") == own_top}

    def _not_excluded(self, paths: Collection[str]) -> list[str]:
        return not_excluded(self.store, self.project, paths)


def list_projects(store: Store, folder: str) -> list[Project]:
    """List the projects that are not excluded, most recently worked in first.

    The one around `folder` comes before all, and stands for its repository's other worktrees.
    """
    repositories = {repository.top: repository.git_dir for repository in followed_repositories(store)}
    tops = dict.fromkeys([*recent_folders(store), *repositories])
    projects = [Project(top, repositories.get(top)) for top in tops]
    # A workspace may have become a repository, or a part of one, since it was recorded.
    projects = [project for project in projects if project.git_dir or not checkout_of(project.top)]
    current = _project_around(store, real_path(folder), projects)
    if current:
        projects = [current, *(project for project in projects if not _is_same_project(project, current))]
    excluded_folders = excluded(store, "project")
    return [project for project in projects if not _is_excluded(project, excluded_folders)]


def list_folder(listing: FileListing, path: str = "") -> FolderContents:
    """List a folder's files and subfolders. `path` is empty for the project's top."""
    entries = _entries(path, listing.paths(), _linked_paths_of(listing))
    if path and not entries:
        raise NotFoundError(f"{shortened(path, 200)} is not a folder with files that can be shown.")
    return FolderContents(
        path, sorted(entries, key=lambda entry: (not entry.is_folder, entry.name.casefold()))
    )


def largest_folders(listing: FileListing, limit: int) -> list[FolderEntry]:
    """List the folders with the most files, in order of path.

    One that holds most of the project is opened up, since alone it tells little.
    """
    paths = listing.paths()
    linked = _linked_paths_of(listing)
    found: list[FolderEntry] = []
    to_open: str | None = ""
    while to_open is not None:
        inside = [entry for entry in _entries(to_open, paths, linked) if entry.is_folder]
        found += inside
        to_open = next((entry.path for entry in inside if entry.files > len(paths) / 2), None)
    largest = sorted(found, key=lambda entry: -entry.files)[:limit]
    return sorted((entry._replace(name=entry.path) for entry in largest), key=lambda entry: entry.path)


def read_content(file: ShownFile) -> FileContent:
    """Read a listed file, from the disk or from its commit."""
    return _content_in_commit(file, file.revision) if file.revision else _content_on_disk(file)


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
    """Pick the paths that today's rules ignore, tracked or not, and those of which git will not tell."""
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


def _project_around(store: Store, folder: str, known: list[Project]) -> Project | None:
    checkout = checkout_of(folder)
    if checkout:
        return Project(checkout.top, checkout.git_dir)
    around = [project for project in known if is_within(folder, project.top)]
    if around:
        return max(around, key=lambda project: len(project.top))
    scope = scope_of(folder)
    holds_projects = any(is_within(project.top, folder) for project in known)
    if scope and not holds_projects and written_under(store, scope.folder):
        return Project(scope.folder, None)
    return None


def _is_same_project(project: Project, other: Project) -> bool:
    return project.top == other.top or (project.git_dir is not None and project.git_dir == other.git_dir)


def _is_excluded(project: Project, excluded_folders: list[str]) -> bool:
    tops = [project.top]
    if project.git_dir:
        tops.append(project.checkout.main_top)
    return any(is_within(top, folder) for top in tops for folder in excluded_folders)


def _linked_paths_of(listing: FileListing) -> set[str]:
    git_dir = listing.project.git_dir
    return linked_paths(listing.store, git_dir) if git_dir else set()


def _entries(folder: str, paths: list[str], linked: set[str]) -> list[FolderEntry]:
    prefix = f"{folder}/" if folder else ""
    by_name: dict[str, list[str]] = {}
    for path in sorted(paths):
        if path.startswith(prefix):
            by_name.setdefault(path.removeprefix(prefix).partition("/")[0], []).append(path)
    return [_entry(prefix, name, files, linked) for name, files in by_name.items()]


def _entry(prefix: str, name: str, files: list[str], linked: set[str]) -> FolderEntry:
    """Make an entry. A folder that holds nothing but another is joined to it, as in `src/main/java`."""
    path = prefix + name
    is_folder = files != [path]
    if is_folder:
        path = _deepest_common_folder(files) or path
    return FolderEntry(
        path.removeprefix(prefix), path, is_folder, len(files), len(linked.intersection(files))
    )


def _deepest_common_folder(files: list[str]) -> str:
    folder = files[0].rpartition("/")[0]
    while folder and not all(file.startswith(f"{folder}/") for file in files):
        folder = folder.rpartition("/")[0]
    return folder


def _content_on_disk(file: ShownFile) -> FileContent:
    """Read a file on disk, following no symbolic link, whether it is the file or a folder on the way."""
    if real_path(file.location) != f"{real_path(file.project.top).rstrip('/')}/{file.path}":
        return FileContent("link", [])
    try:
        status = os.stat(file.location)
    except (FileNotFoundError, NotADirectoryError):
        return FileContent("missing", [])
    if stat.S_ISDIR(status.st_mode) and os.path.lexists(f"{file.location}/.git"):
        return FileContent("submodule", [])
    if not stat.S_ISREG(status.st_mode):
        return FileContent("missing", [])
    if status.st_size > _LARGEST_FILE:
        return FileContent("large", [])
    with open(file.location, "rb") as opened:
        return _decode_content(opened.read(_LARGEST_FILE))


def _content_in_commit(file: ShownFile, revision: str) -> FileContent:
    git = file.project.git
    mode, _, blob, size = git.text("ls-tree", "--long", revision, "--", file.path).split()[:4]
    if mode in _KINDS_BY_MODE:
        return FileContent(_KINDS_BY_MODE[mode], [])
    if size.isdigit() and int(size) > _LARGEST_FILE:
        return FileContent("large", [])
    return _decode_content(git.output("cat-file", "blob", blob))


def _decode_content(data: bytes) -> FileContent:
    if b"\0" in data[:_SNIFFED_BYTES]:
        return FileContent("binary", [])
    return FileContent("text", lines_of(data.decode(errors="replace")))


def _ignored_by_halves(git: Git, paths: list[str]) -> set[str]:
    """Ask about each half, since git refuses all for one path whose folder has become a symbolic link."""
    if len(paths) == 1:
        return set(paths)
    middle = len(paths) // 2
    return ignored_among(git, paths[:middle]) | ignored_among(git, paths[middle:])
