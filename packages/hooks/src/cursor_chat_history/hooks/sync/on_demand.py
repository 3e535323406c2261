"""What a question may need beyond what sync has recorded: an old commit, a file's place, its blame."""

import os
from collections.abc import Iterable
from contextlib import suppress

from filelock import Timeout

from cursor_chat_history.hooks.git import blame, history
from cursor_chat_history.hooks.git.checkouts import Checkout, Checkouts, checkout_at
from cursor_chat_history.hooks.git.commands import Git, GitError
from cursor_chat_history.hooks.linking.relinking import Relinker
from cursor_chat_history.hooks.linking.score import WINDOW_MS
from cursor_chat_history.hooks.sync.commits import record_named
from cursor_chat_history.hooks.sync.placing import follow
from cursor_chat_history.hooks.sync.progress import SyncResult
from cursor_chat_history.hooks.sync.run import Sync
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import InvalidInputError, NotFoundError
from cursor_chat_history.store.file_lines import FileName, LineRange
from cursor_chat_history.store.queries.link_evidence import unlinked_around
from cursor_chat_history.store.queries.lookup import find_commit
from cursor_chat_history.store.recording.commits import set_branch
from cursor_chat_history.store.recording.repositories import followed_repositories
from cursor_chat_history.store.schema.tables import Repository


def followed(store: Store, checkout: Checkout) -> Repository:
    with store.writing() as transaction:
        if repository := follow(transaction, checkout):
            return repository
    raise InvalidInputError(f"{checkout.top} is excluded. `exclude --lift` on it lets it in again.")


def record_commit(sync: Sync, revision: str, current: Checkout | None) -> str:
    """A hash may be of any repository that we follow. A name such as HEAD is the current one's."""
    with sync.store.reading() as transaction:
        try:
            return find_commit(transaction, revision).commit_hash
        except NotFoundError as error:
            unknown, known = error, followed_repositories(transaction)
    is_hash = len(revision) >= 7 and not revision.lower().strip("0123456789abcdef")
    for checkout in filter(None, [current, *(Checkout(r.top, r.git_dir) for r in known if is_hash)]):
        with suppress(NotFoundError, GitError):
            commit = history.resolve(Git.of(checkout), revision)
            _record(sync, checkout, [commit])
            return commit
    raise unknown


def link_commit(
    sync: Sync, checkout: Checkout, revision: str, branch: str | None
) -> tuple[str, dict[str, str]]:
    """Returns its hash, and why each conversation of that time was not linked to it."""
    commit_hash, repository = history.resolve(Git.of(checkout), revision), followed(sync.store, checkout)
    record_named(sync.store, repository, [commit_hash])
    with sync.exclusively():
        sync.run_locked(checkout, for_hooks=True)
    with sync.store.writing() as transaction:
        key = find_commit(transaction, commit_hash).key
        if branch:
            set_branch(transaction, commit_hash, branch)
    declined = {}
    for commit, decision in Relinker(sync.store, repository).decide([key]):
        with sync.store.reading() as transaction:
            for name, is_here, was_removed in unlinked_around(transaction, repository.key, commit, WINDOW_MS):
                unrelated = (
                    "it did not work on the commit's files" if is_here else "it worked in another repository"
                )
                declined[name] = "you unlinked it" if was_removed else decision.declined.get(name, unrelated)
    return commit_hash, declined


def name_file(given: str, project: str | None) -> FileName:
    base = absolute_path(project) or "/"
    if not (location := absolute_path(os.path.expanduser(given.encode(errors="replace").decode()), base)):
        raise InvalidInputError(f"{given[:100]!r} is not a file's path.")
    checkouts = Checkouts()
    # Stored paths are relative to the repository's top, and get pasted in from any folder of it.
    if not os.path.lexists(location) and (around := checkout_at(base)):
        from_top = absolute_path(given, around.top) or location
        location = from_top if os.path.lexists(from_top) else location
    located = checkouts.locate(location)
    git_dir, path = (located.checkout.git_dir, located.path) if located else (None, None)
    return FileName(
        location, location if absolute_path(given) else given, git_dir, path, os.path.lexists(location)
    )


def blame_lines(sync: Sync, name: FileName, start: int, end: int) -> LineRange:
    located = Checkouts().locate(name.location)
    lines = blame.blame(name.location, located, start, end)
    if located:
        _record(sync, located.checkout, (line.commit_hash for line in lines if line.commit_hash))
    return LineRange(start, end, lines)


def _record(sync: Sync, checkout: Checkout, hashes: Iterable[str]) -> None:
    if record_named(sync.store, followed(sync.store, checkout), hashes):
        with suppress(Timeout), sync.exclusively(wait_seconds=1):  # otherwise the running sync will link them
            sync.link(SyncResult())
