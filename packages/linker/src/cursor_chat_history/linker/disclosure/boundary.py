"""Where a project ends: which folders and conversations are its own, and which are another's."""

import os
import posixpath
import re
from functools import cached_property
from typing import Literal, TypeAlias

from cursor_chat_history.linker.git.checkouts import Checkout, Checkouts, real_path
from cursor_chat_history.linker.repositories.clones import is_same_project
from cursor_chat_history.linker.stored_repositories import all_repositories, checkouts_of, known_history
from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.filters import in_scope
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import read

Owner: TypeAlias = Literal["this project", "another project", "nobody"]
"""Whose a file or a folder is."""


_DRIVE_IN_WSL = lazy_regex(r"^/mnt/([a-z])(?=/)")
# Any chat may use these, whichever project it works on.
_HOME = r"(?:(?:[a-z]:|(?:/mnt)?/\w|/var)?/(?:home|Users)/[^/]+|/root|~)"
_TOOLS_AND_DOWNLOADS = lazy_regex(
    rf"""{_HOME}(?:/(?:Desktop|Downloads))?\Z
    | {_HOME}/\.(?!.*/worktrees/)
    | {_HOME}/(?:Library(?!/(?:CloudStorage|Mobile[ ]Documents))|AppData|go/pkg)(?:/|\Z)
    | (?:/private)?/(?:usr|etc|bin|sbin|lib|proc|sys|nix|opt/homebrew|System|Library|Applications)(?:/|\Z)
    | /dev(?:/(?!shm/)|\Z)
    | [a-z]:/(?:Windows|Program[ ]Files)
    | .*/(?:bin|Scripts|site-packages|node_modules)(?:/|\Z)
    | .*/(?:(?:mini|ana)conda\d?|miniforge\d?|v(?:irtual)?envs)(?:/|\Z)""",
    re.VERBOSE,
)
_TEMPORARY = lazy_regex(r"(?:/private)?/(?:tmp|dev/shm|var/(?:tmp|folders|log))(?:/|\Z)")


class ProjectBoundary:
    """Tells whose a folder is: this project's, another project's, or nobody's.

    A project is one repository, with its worktrees and its other clones. Make one for each question.
    """

    def __init__(self, store: Store, checkout: Checkout) -> None:
        self.checkout = checkout
        self._store = store
        self._repositories = {repository.key: repository for repository in all_repositories(store)}
        self._keys = {repository.git_dir: key for key, repository in self._repositories.items()}
        self.key = self._keys.get(checkout.git_dir)
        self.folders = {checkout.top, checkout.main_top, *(checkouts_of(store, self.key) if self.key else ())}
        self._home = real_path(os.path.expanduser("~"))
        self._checkouts = Checkouts()
        self._is_clone: dict[int, bool] = {}

    def owner_of(self, folder: str, repository_key: int | None, *, is_work: bool = False) -> Owner:
        """Tell whose a folder is, given its repository in the store. `is_work` means more than reading."""
        repository = self._repositories.get(repository_key or 0)
        if repository and not is_work and is_within(repository.git_dir, f"{self.checkout.git_dir}/modules"):
            return "nobody"  # to look into a submodule is to look at a dependency
        # A home that is kept in git holds every folder, and so tells nothing.
        if repository and (repository.key == self.key or not self._is_above(repository.top)):
            return self._owner_of_repository(repository)
        on_windows = _DRIVE_IN_WSL.sub(r"\1:", folder)  # an agent there may run its commands through WSL
        if any(is_within(folder, own) or is_within(on_windows, own) for own in self.folders):
            return "this project"
        if self._is_above(folder) or self._is_for_tools(folder):
            return "nobody"
        if not self._is_scratch(folder):
            return "another project"
        # An imported conversation's files are in no repository here, but the store may know of theirs.
        for known in self._repositories.values():
            if is_within(folder, known.top) and not self._is_above(known.top):
                return self._owner_of_repository(known)
        return "nobody"

    def has_conversation(self, key: int, repository_key: int | None) -> bool:
        """Tell whether a conversation is in the project's scope, given its workspace's repository."""
        return (self.key is not None and repository_key == self.key) or key in self._conversations_in_scope

    def other_repository_at(self, folder: str) -> str | None:
        """Give the top of the other project's repository that holds a folder now, if one does."""
        located = self._checkouts.locate(folder)
        if located is None or is_within(located.checkout.git_dir, self.checkout.git_dir):
            return None
        top = located.checkout.main_top
        is_other = self.owner_of(top, self._keys.get(located.checkout.git_dir)) == "another project"
        return top if is_other else None

    def top_of(self, repository_key: int | None) -> str | None:
        """Give the top folder of a stored repository."""
        repository = self._repositories.get(repository_key or 0)
        return repository.top if repository else None

    @cached_property
    def _conversations_in_scope(self) -> set[int]:
        """Their keys. To ask about one alone costs a pass over all the project's links as well."""
        with read(self._store) as transaction:
            is_inside = in_scope(transaction, Scope(self.checkout.top, self.checkout.git_dir))
            return set(
                transaction.column(int, "SELECT key FROM conversations WHERE :is_inside", is_inside=is_inside)
            )

    def _owner_of_repository(self, repository: Repository) -> Owner:
        if repository.key == self.key:
            return "this project"
        if self._is_for_tools(repository.top) and not repository.followed:
            return "nobody"  # a plugin or a package manager that was only read from
        if repository.key not in self._is_clone:
            history = known_history(self._store, repository.key)
            self._is_clone[repository.key] = is_same_project(self.checkout, history)
        return "this project" if self._is_clone[repository.key] else "another project"

    def _is_above(self, folder: str) -> bool:
        """Tell whether a folder contains the project."""
        return is_within(self.checkout.main_top, folder)

    def _is_for_tools(self, folder: str) -> bool:
        if is_within(folder, self._home):
            folder = f"~{folder[len(self._home) :]}"
        return bool(_TOOLS_AND_DOWNLOADS.match(folder))

    def _is_scratch(self, folder: str) -> bool:
        """Tell whether a folder is temporary. A project may itself lie in one, with others beside it."""
        parent = posixpath.dirname(self.checkout.main_top)
        is_neighbour = is_within(folder, self._home) or (
            is_within(folder, parent) and not _TEMPORARY.fullmatch(parent)
        )
        return bool(_TEMPORARY.match(folder)) and not is_neighbour
