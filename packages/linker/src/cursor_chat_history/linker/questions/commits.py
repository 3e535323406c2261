"""Finding a commit that the store may not have."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.linker.git import commit_log
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.store import Commit, CommitRow, InvalidInputError, NotFoundError, Store
from cursor_chat_history.store.answers import FileCommit
from cursor_chat_history.store.commits import StoredCommit, find_commit, split_message
from cursor_chat_history.store.exclusions import is_excluded
from cursor_chat_history.store.links import file_commit
from cursor_chat_history.store.repositories import followed_repositories
from cursor_chat_history.store.times import now


class ResolvedCommit(NamedTuple):
    hash: str
    unstored_in: Checkout | None
    """The checkout that has it, if the store does not."""


def resolve_commit(store: Store, revision: str, current: Checkout | None) -> ResolvedCommit:
    """A hash may be of any repository that we follow. A name such as HEAD is the current one's."""
    try:
        return ResolvedCommit(find_commit(store, revision).hash, None)
    except NotFoundError as error:
        unknown = error
    checkouts = [current] if current else []
    if len(revision) >= 7 and not revision.lower().strip("0123456789abcdef"):
        checkouts += [
            Checkout(repository.top, repository.git_dir) for repository in followed_repositories(store)
        ]
    for checkout in checkouts:
        with suppress(NotFoundError, GitError):
            commit_hash = commit_log.resolve(Git.of(checkout), revision)
            refuse_excluded(store, checkout)
            return ResolvedCommit(commit_hash, None if stored_commit(store, commit_hash) else checkout)
    raise unknown


def stored_commit(store: Store, commit_hash: str) -> StoredCommit | None:
    """Find this very commit, and not one that has taken its place."""
    with suppress(NotFoundError):
        commit = find_commit(store, commit_hash)
        if commit.hash == commit_hash:
            return commit
    return None


def described_commits(store: Store, checkout: Checkout, hashes: Sequence[str]) -> dict[str, FileCommit]:
    """Describe each with its body and its links, whether the store has it or not."""
    stored = filter(None, (stored_commit(store, commit_hash) for commit_hash in hashes))
    found = {commit.hash: file_commit(store, commit.key) for commit in stored}
    unstored = [commit_hash for commit_hash in hashes if commit_hash not in found]
    for commit_hash, row in described_by_git(checkout, unstored).items():
        found[commit_hash] = FileCommit(commit=row, relevance="direct", conversation_ids=[])
    return found


def described_by_git(checkout: Checkout, hashes: Sequence[str]) -> dict[str, CommitRow]:
    """Describe commits that the store lacks, such as those from before the first conversation."""
    return {
        commit.hash: _as_row(checkout, commit) for commit in commit_log.describe(Git.of(checkout), hashes)
    }


def _as_row(checkout: Checkout, commit: Commit) -> CommitRow:
    from cursor_chat_history.store.text import redact  # its rules are slow to load

    message = split_message(redact(commit.message, typed=False))
    return CommitRow(
        commit_hash=commit.hash,
        repo_path=checkout.main_top,
        branch=None,
        author=commit.author,
        message=message.subject,
        committed_at=commit.authored_at,
        changed_files=sorted(file.path for file in commit.files),
        created_at=now(),
        body=message.body or None,
        co_authors=message.co_authors or None,
    )


def refuse_excluded(store: Store, checkout: Checkout) -> None:
    if is_excluded(store, checkout.top, checkout.main_top):
        raise excluded_error(checkout)


def excluded_error(checkout: Checkout) -> InvalidInputError:
    return InvalidInputError(f"{checkout.top} is excluded. `exclude --lift` on it lets it in again.")
