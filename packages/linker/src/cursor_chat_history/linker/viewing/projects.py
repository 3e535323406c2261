"""The folders whose files a page may show."""

import hashlib
import os
import posixpath
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.questions.targets import scope_of
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.exclusions import excluded
from cursor_chat_history.store.overviews import recent_folders, written_under
from cursor_chat_history.store.repositories import followed_repositories
from cursor_chat_history.store.text import is_within

_KEY_DIGITS = 10


class Project(NamedTuple):
    """A checkout, or a folder in no repository where conversations were held."""

    top: str
    git_dir: str | None

    @property
    def key(self) -> str:
        """Stands for it in an address, so that no address needs to name a folder."""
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


def list_projects(store: Store, folder: str) -> list[Project]:
    """The one around `folder` comes first, and stands for its repository's other worktrees."""
    repositories = {repository.top: repository.git_dir for repository in followed_repositories(store)}
    tops = dict.fromkeys([*recent_folders(store), *repositories])
    projects = [Project(top, repositories.get(top)) for top in tops]
    # A workspace may have become a repository, or a part of one, since it was recorded.
    projects = [project for project in projects if project.git_dir or not checkout_of(project.top)]
    current = _project_around(store, folder, projects)
    if current:
        projects = [current, *(project for project in projects if not _is_same(project, current))]
    kept_out = excluded(store, "project")
    return [project for project in projects if not _is_kept_out(project, kept_out)]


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


def _is_same(project: Project, other: Project) -> bool:
    return project.top == other.top or (project.git_dir is not None and project.git_dir == other.git_dir)


def _is_kept_out(project: Project, kept_out: list[str]) -> bool:
    places = [project.top]
    if project.git_dir:
        places.append(project.checkout.main_top)
    return any(is_within(place, folder) for place in places for folder in kept_out)
