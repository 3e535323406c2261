"""A repository is known by its history. Its folder may move, and another may take the folder's place."""

import os

from cursor_chat_history.hooks.git import history
from cursor_chat_history.hooks.git.checkouts import (
    Checkout,
    birthmark,
    checkout_at,
    refs_stamp,
    registered_worktrees,
)
from cursor_chat_history.hooks.git.commands import Git, GitError
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.recording import moves, repositories
from cursor_chat_history.store.recording.admission import Admission
from cursor_chat_history.store.recording.files import after_moves, is_within
from cursor_chat_history.store.schema.tables import Repository


def recognise(transaction: Transaction, checkout: Checkout) -> Repository:
    """The checkout's row: the one that was there, one that has moved here, or a new one."""
    known = repositories.find_repository(transaction, checkout.git_dir)
    if known and _is_still_there(known):
        known.birthmark = birthmark(checkout.git_dir)
        return known
    if known:
        moves.set_aside(transaction, known)
    for repository in repositories.all_repositories(transaction):
        if not _is_still_there(repository) and _has_history_of(checkout.git_dir, repository):
            _relocate(transaction, repository, checkout)
            return repository
    repository = repositories.add_repository(transaction, checkout.git_dir, checkout.main_top)
    repository.birthmark = birthmark(checkout.git_dir)
    return repository


def check_known_places(store: Store, current: Checkout | None) -> None:
    """Before anything is read, so that no path is taken for a repository that has left it."""
    with store.writing() as transaction:
        checkouts = [current] if current else []
        for repository in repositories.all_repositories(transaction):
            mark = birthmark(repository.git_dir)
            is_unchanged = mark == repository.birthmark if mark else not repository.followed
            if os.path.isdir(repository.git_dir) and not is_unchanged:
                checkouts.append(Checkout(repository.top, repository.git_dir))
        excluded = Admission(transaction).folders
        checkouts += filter(None, map(checkout_at, excluded))
        for checkout in checkouts:
            recognise(transaction, checkout)
        if excluded:
            _keep_track_of_excluded(transaction)


def _keep_track_of_excluded(transaction: Transaction) -> None:
    """No commit of theirs is recorded. Their tips and worktrees are, so that they are known anywhere."""
    admission = Admission(transaction)
    for repository in repositories.all_repositories(transaction):
        if not admission.excludes([repository.top]) or not os.path.isdir(repository.git_dir):
            continue
        stamp = refs_stamp(repository.git_dir)
        if stamp == repository.refs_stamp:
            continue
        moves.add_former_places(transaction, repository.key, registered_worktrees(repository.git_dir))
        try:
            repository.tips = " ".join(history.branch_tips(Git(repository.git_dir)))
        except GitError:
            continue  # its birthmark still tells it
        repository.refs_stamp = stamp


def _is_still_there(repository: Repository) -> bool:
    if not os.path.isdir(repository.git_dir):
        return False
    mark = birthmark(repository.git_dir)
    if mark and mark == repository.birthmark:
        return True
    if not _tips(repository):
        return not (mark and repository.birthmark)
    if not mark and refs_stamp(repository.git_dir) == repository.refs_stamp:
        return True
    try:
        return bool(history.existing_commits(Git(repository.git_dir), _tips(repository)))
    except GitError:
        return True  # nothing says otherwise


def _has_history_of(git_dir: str, repository: Repository) -> bool:
    if repository.birthmark and repository.birthmark == birthmark(git_dir):
        return True
    try:
        return bool(history.existing_commits(Git(git_dir), _tips(repository)))
    except GitError:
        return False


def _tips(repository: Repository) -> list[str]:
    return [tip for tip in repository.tips.split() if tip != history.SHALLOW]


def _relocate(transaction: Transaction, repository: Repository, checkout: Checkout) -> None:
    old_top = repository.top
    moves.relocate(transaction, repository, checkout.git_dir, checkout.main_top)
    repository.birthmark = birthmark(checkout.git_dir)
    for inner in repositories.all_repositories(transaction):  # submodules have come along
        if inner.top != old_top and is_within(inner.top, old_top) and not os.path.isdir(inner.git_dir):
            moved = checkout_at(after_moves(inner.top, {old_top: checkout.main_top}))
            if moved and moved.git_dir != checkout.git_dir:
                recognise(transaction, moved)
