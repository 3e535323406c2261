"""A commit or a range: its project, its diff, and the conversations that a user might link to it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.git.log import commits_in_range, existing_commits, resolve
from cursor_chat_history.linker.linking.queries import unlinked_around
from cursor_chat_history.linker.stored_repositories import find_repository
from cursor_chat_history.linker.why.commit_lookup import stored_commit
from cursor_chat_history.store import CommitRow, NotFoundError, Store
from cursor_chat_history.store.dates import DAY_MS
from cursor_chat_history.web.data.diff import ShownDiff, read_changes
from cursor_chat_history.web.data.projects import (
    Project,
)

_CANDIDATES_WITHIN_MS = 14 * DAY_MS


class LinkCandidates(NamedTuple):
    """The ids of conversations that are not linked to a commit, and that a user might link."""

    removed: list[str]
    """The user took their links away."""
    of_that_time: list[str]


def project_with(known: Sequence[Project], commit: CommitRow) -> Project | None:
    """Find a checkout that has a commit. The current one is preferred to where it was recorded."""
    projects = [project for project in known if project.git_dir and project.exists]
    projects[1:] = sorted(projects[1:], key=lambda project: project.top != commit.repo_path)
    for project in projects:
        if existing_commits(project.git, [commit.commit_hash]):
            return project
    return None


def changes_of_commit(store: Store, project: Project, commit_hash: str, only: str | None = None) -> ShownDiff:
    """Compare a commit with its first parent."""
    parents = project.git.text("rev-list", "-1", "--parents", commit_hash).split()[1:]
    return read_changes(store, project, next(iter(parents), None), commit_hash, [commit_hash], only)


def changes_of_range(
    store: Store, project: Project, revisions: str, only: str | None = None
) -> ShownDiff | None:
    """Compare a range's end with where it branched off, as a pull request does. None if it is empty."""
    git = project.git
    hashes = [commit.hash for commit in commits_in_range(git, revisions)]
    if not hashes:
        return None
    tip = hashes[-1]
    left = f"{tip}^" if revisions.endswith("^!") else revisions.partition("..")[0] or "HEAD"
    base = None
    with suppress(GitError, NotFoundError):  # the two sides may have no commit in common
        base = git.text("merge-base", resolve(git, left), tip)
    return read_changes(store, project, base, tip, hashes, only)


def link_candidates(store: Store, project: Project, commit_hash: str) -> LinkCandidates:
    """List the conversations that the user might link to a commit."""
    repository = find_repository(store, project.checkout.git_dir)
    commit = stored_commit(store, commit_hash)
    if repository is None or commit is None:
        return LinkCandidates([], [])
    around = unlinked_around(store, repository.key, commit, _CANDIDATES_WITHIN_MS)
    return LinkCandidates(
        removed=[item.conversation_id for item in around if item.was_removed],
        of_that_time=[
            item.conversation_id for item in around if item.is_in_repository and not item.was_removed
        ],
    )
