"""The one class through which a page reads projects, files and the fates of edits."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cursor_chat_history.linker import Target
from cursor_chat_history.linker.git.checkouts import Checkouts, real_path
from cursor_chat_history.linker.git.log import resolve
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.results import FileContext
from cursor_chat_history.linker.why.target import find_file, lines_of_definition, refuse_excluded
from cursor_chat_history.store import CommitRow, NotFoundError, Store
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.web.data.conversation import EditName, ShownEditFate, edit_fates
from cursor_chat_history.web.data.file import (
    LineRun,
    attribute_lines,
    explain_older_lines,
    last_version,
    runs_of,
)
from cursor_chat_history.web.data.projects import (
    FileContent,
    FileListing,
    FolderContents,
    FolderEntry,
    Project,
    ShownFile,
    largest_folders,
    list_folder,
    list_projects,
    read_content,
)


class FileLocation(NamedTuple):
    """A file or a folder of a project, and perhaps some lines."""

    project: Project
    path: str
    revision: str | None = None
    lines: tuple[int, int] | None = None
    is_folder: bool = False


class Viewer:
    """Answers what the screens ask, other than what `History` does.

    It only reads, and keeps nothing from one call to the next. Threads may share one.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    # Projects and their files

    def projects(self, folder: str) -> list[Project]:
        """List the projects that are not excluded: the one around `folder`, and then the last worked in."""
        return list_projects(self._store, real_path(folder))

    def locate(self, target: Target) -> FileLocation:
        """Find the file or the folder that the user named on the command line."""
        location = find_file(
            self._store, target.name, target.asked_in, must_exist=bool(target.lines)
        ).location
        located = Checkouts().locate(location)
        if located:
            refuse_excluded(self._store, located.checkout)
            found = FileLocation(Project(located.checkout.top, located.checkout.git_dir), located.path)
        else:
            found = self._locate_in_no_repository(real_path(location))
        if os.path.isdir(location):
            return found._replace(is_folder=True)
        if isinstance(target.lines, str):
            texts = self.content(self.file(found.project, found.path)).lines
            return found._replace(lines=lines_of_definition(texts, target.lines, target.name))
        return found._replace(lines=target.lines)

    def folder(self, project: Project, path: str = "", revision: str | None = None) -> FolderContents:
        return list_folder(self._listing(project, revision), path)

    def largest_folders(self, project: Project, limit: int) -> list[FolderEntry]:
        return largest_folders(self._listing(project, None), limit)

    def file(self, project: Project, path: str, revision: str | None = None) -> ShownFile:
        """Find a file in a project. Raises `NotFoundError` unless it may be shown."""
        return self._listing(project, revision).file(path)

    def file_or_last_version(self, project: Project, path: str) -> ShownFile:
        """Give the file on disk or, if it has been deleted, the last version that was committed."""
        listing = self._listing(project, None)
        if listing.has(path) and os.path.lexists(f"{project.top}/{path}"):
            return ShownFile(project, path, None)
        revision = last_version(project, path)
        return self.file(project, path, revision) if revision else listing.file(path)

    def content(self, file: ShownFile) -> FileContent:
        return read_content(file)

    # Lines

    def runs(
        self, file: ShownFile, texts: list[str], start: int, end: int, *, follows_moves: bool
    ) -> list[LineRun]:
        """Tell who wrote the lines. It is much quicker without following those that commits moved."""
        return runs_of(
            self._store, attribute_lines(self._store, file, texts, start, end, follows_moves=follows_moves)
        )

    def why_older_lines(self, file: ShownFile, texts: list[str], start: int, end: int) -> FileContext:
        """Give `why`'s answer for lines of the file as a commit has it."""
        return explain_older_lines(self._store, file, texts, start, end)

    # Commits

    def commit(self, project: Project, revision: str) -> CommitRow:
        """Describe a commit without linking it, whether the store has it or not."""
        commit_hash = resolve(project.git, revision)
        return described_commits(self._store, project.checkout, [commit_hash])[commit_hash].commit

    # Conversations

    def edit_fates(
        self, conversation_id: str, message_numbers: Collection[int], projects: Sequence[Project]
    ) -> dict[EditName, ShownEditFate]:
        """Tell what became of each edit of these messages."""
        key = conversation_key(self._store, conversation_id)
        return edit_fates(self._store, projects, key, message_numbers)

    def _listing(self, project: Project, revision: str | None) -> FileListing:
        return FileListing(self._store, project, resolve(project.git, revision) if revision else None)

    def _locate_in_no_repository(self, location: str) -> FileLocation:
        folder = location if os.path.isdir(location) else os.path.dirname(location)
        for project in self.projects(folder):
            if is_within(location, project.top):
                return FileLocation(project, location.removeprefix(project.top).lstrip("/"))
        raise NotFoundError(f"{location} is in no repository, and no conversation that wrote it was found.")
