"""Telling which repository a checkout belongs to.

A repository is known by its history. Its folder may move, and another may come to have the old path.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from cursor_chat_history.linker.git.checkouts import (
    Checkout,
    checkout_at,
    folder_fingerprint,
    refs_stamp,
    registered_worktrees,
)
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import SHALLOW, branch_tips, existing_commits
from cursor_chat_history.linker.git.notes import origin_of
from cursor_chat_history.linker.repositories.clones import is_same_project
from cursor_chat_history.linker.repositories.commits import save_tips
from cursor_chat_history.linker.repositories.moves import relocate, respell_exclusion, set_aside
from cursor_chat_history.linker.stored_repositories import all_repositories, find_repository, known_history
from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import after_moves, as_spelt_on_disk, is_within
from cursor_chat_history.store.read.exclusions import excluded, is_excluded
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.write.repositories import save_former_locations, save_repository
from cursor_chat_history.store.write.transaction import write


def recognise(store: Store, checkout: Checkout) -> Repository:
    """Give the checkout's repository: the one that was there, one that has moved here, or a new one."""
    known = find_repository(store, checkout.git_dir)
    if known and _is_still_there(store, known):
        return _with_current_fingerprint(store, known)
    if known:
        set_aside(store, known)
    for repository in all_repositories(store):
        if not _is_still_there(store, repository) and _has_history_of(store, checkout, repository):
            return _follow_move(store, repository, checkout)
    return add_repository(store, checkout.git_dir, checkout.main_top, folder_fingerprint(checkout.git_dir))


def follow(store: Store, checkout: Checkout) -> Repository | None:
    """Have the checkout's commits recorded from now on. None if the user has excluded it."""
    repository = recognise(store, checkout)
    if is_excluded(store, checkout.top, checkout.main_top):
        return None
    if not repository.followed:
        follow_repository(store, repository.key)
    return repository._replace(followed=True)


def check_known_locations(store: Store, current: Checkout | None) -> None:
    """Notice moves before anything is read, so that no path is taken for a repository that has left it."""
    _take_disks_spelling(store)
    checkouts = [current] if current else []
    for repository in all_repositories(store):
        fingerprint = folder_fingerprint(repository.git_dir)
        is_unchanged = fingerprint == repository.fingerprint if fingerprint else not repository.followed
        if os.path.isdir(repository.git_dir) and not is_unchanged:
            checkouts.append(Checkout(repository.top, repository.git_dir))
    checkouts += filter(None, map(checkout_at, excluded(store, "project")))
    for checkout in checkouts:
        recognise(store, checkout)
    for repository in excluded_repositories(store):
        _track_excluded(store, repository)


def excluded_repositories(store: Store) -> list[Repository]:
    """List the repositories that are excluded, and still on this disk."""
    folders = excluded(store, "project")
    if not folders:
        return []
    return [
        repository
        for repository in all_repositories(store)
        if any(is_within(repository.top, folder) for folder in folders) and os.path.isdir(repository.git_dir)
    ]


def follow_repository(store: Database, repository_key: int) -> None:
    """Have a repository's commits recorded from now on."""
    with write(store) as transaction:
        transaction.change("repositories", repository_key, followed=True)


def save_fingerprint(store: Database, repository_key: int, fingerprint: str | None) -> None:
    """Note what tells a repository's git directory from any other, even after a move."""
    with write(store) as transaction:
        transaction.change("repositories", repository_key, birthmark=fingerprint)


def add_former_locations(store: Database, repository_key: int, folders: Iterable[str]) -> None:
    with write(store) as transaction:
        save_former_locations(transaction, repository_key, folders)


def _take_disks_spelling(store: Store) -> None:
    """Follow repositories and exclusions that are stored in another letter case than their folders have."""
    for repository in all_repositories(store):
        git_dir = as_spelt_on_disk(repository.git_dir)
        if git_dir != repository.git_dir and not find_repository(store, git_dir):
            relocate(store, repository.key, git_dir, as_spelt_on_disk(repository.top))
    for folder in excluded(store, "project"):
        if (on_disk := as_spelt_on_disk(folder)) != folder:
            respell_exclusion(store, folder, on_disk)


def _track_excluded(store: Store, repository: Repository) -> None:
    """Record an excluded repository's tips and worktrees, but no commit, so that it is known anywhere."""
    stamp = refs_stamp(repository.git_dir)
    if stamp == repository.refs_stamp:
        return
    add_former_locations(store, repository.key, registered_worktrees(repository.git_dir))
    git = Git.of(repository)
    try:
        tips = branch_tips(git)
    except GitError:
        return  # its fingerprint still identifies it
    save_tips(store, repository, stamp, list(tips), repository.recorded_since, origin_of(git))


def _with_current_fingerprint(store: Store, repository: Repository) -> Repository:
    """Save the folder's fingerprint if it has changed, and give the repository with it."""
    fingerprint = folder_fingerprint(repository.git_dir)
    if fingerprint != repository.fingerprint:
        save_fingerprint(store, repository.key, fingerprint)
    return repository._replace(fingerprint=fingerprint)


def _is_still_there(store: Store, repository: Repository) -> bool:
    """Tell whether the repository at the stored path is still the same one."""
    if not os.path.isdir(repository.git_dir):
        return False
    fingerprint = folder_fingerprint(repository.git_dir)
    if fingerprint and fingerprint == repository.fingerprint:
        return True
    if not _tips(repository):
        return not (fingerprint and repository.fingerprint)
    if not fingerprint and refs_stamp(repository.git_dir) == repository.refs_stamp:
        return True
    try:
        has_a_tip = existing_commits(Git.of(repository), _tips(repository))
    except GitError:
        return True  # nothing says otherwise
    return bool(has_a_tip) and _has_history_of(
        store, Checkout(repository.top, repository.git_dir), repository
    )


def _has_history_of(store: Store, checkout: Checkout, repository: Repository) -> bool:
    """Tell whether a checkout is this repository, wherever that was before."""
    if repository.fingerprint and repository.fingerprint == folder_fingerprint(checkout.git_dir):
        return True
    if is_excluded(store, repository.top):  # whatever holds all of its main branch holds its work
        with suppress(GitError):
            if existing_commits(Git.of(checkout), _tips(repository)[:1]):
                return True
    return is_same_project(checkout, known_history(store, repository.key))


def _tips(repository: Repository) -> list[str]:
    return [tip for tip in repository.tips if tip != SHALLOW]


def _follow_move(store: Store, repository: Repository, checkout: Checkout) -> Repository:
    old_top = repository.top
    relocate(store, repository.key, checkout.git_dir, checkout.main_top)
    moved = _with_current_fingerprint(
        store, repository._replace(git_dir=checkout.git_dir, top=checkout.main_top)
    )
    for inner in all_repositories(store):  # submodules have come along
        if inner.top != old_top and is_within(inner.top, old_top) and not os.path.isdir(inner.git_dir):
            submodule = checkout_at(after_moves(inner.top, {old_top: checkout.main_top}))
            if submodule and submodule.git_dir != checkout.git_dir:
                recognise(store, submodule)
    return moved


def add_repository(store: Database, git_dir: str, top: str, fingerprint: str | None) -> Repository:
    with write(store) as transaction:
        return save_repository(transaction, git_dir, top, fingerprint)
