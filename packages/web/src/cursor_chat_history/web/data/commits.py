"""A commit or a range: its project, its diff, and the conversations that a user might link to it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.git.log import commits_in_range, existing_commits, resolve
from cursor_chat_history.linker.linking.queries import unlinked_around
from cursor_chat_history.linker.stored_repositories import find_repository, stored_commit
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.store import CommitRow, NotFoundError, Store
from cursor_chat_history.store.dates import DAY_MS
from cursor_chat_history.store.sqlite import read
from cursor_chat_history.web.data.diff import ShownDiff, read_changes
from cursor_chat_history.web.data.projects import Project

_CANDIDATES_WITHIN_MS = 14 * DAY_MS


class RemovedLink(NamedTuple):
    """A link that the user took away."""

    commit_hash: str
    conversation_id: str


def commit_named(store: Store, project: Project, revision: str) -> CommitRow:
    """Describe a commit without linking it, whether the store has it or not."""
    commit_hash = resolve(project.git, revision)
    return described_commits(store, project.checkout, [commit_hash])[commit_hash].commit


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


def commits_of_range(project: Project, revisions: str) -> list[str]:
    """Give the hashes of a range's commits, oldest first."""
    return [commit.hash for commit in commits_in_range(project.git, revisions)]


def changes_of_range(
    store: Store, project: Project, revisions: str, hashes: Sequence[str], only: str | None = None
) -> ShownDiff | None:
    """Compare a range's end with where it branched off, as a pull request does. None if it is empty."""
    git = project.git
    if not hashes:
        return None
    tip = hashes[-1]
    left = f"{tip}^" if revisions.endswith("^!") else revisions.partition("..")[0] or "HEAD"
    base = None
    with suppress(GitError, NotFoundError):  # the two sides may have no commit in common
        base = git.text("merge-base", resolve(git, left), tip)
    return read_changes(store, project, base, tip, hashes, only)


def conversations_of_its_time(store: Store, project: Project, commit_hash: str) -> list[str]:
    """List the ids of the conversations that worked in the repository around a commit, and are not linked."""
    repository = find_repository(store, project.checkout.git_dir)
    commit = stored_commit(store, commit_hash)
    if repository is None or commit is None:
        return []
    around = unlinked_around(store, repository.key, commit, _CANDIDATES_WITHIN_MS)
    return [item.conversation_id for item in around if item.is_in_repository and not item.was_removed]


def removed_links(store: Store, hashes: Collection[str]) -> list[RemovedLink]:
    """List every link that the user took from these commits."""
    with read(store) as transaction:
        return transaction.rows(
            RemovedLink,
            """SELECT commit_hash, conversation_id
            FROM commits
            CROSS JOIN link_removals ON commit_key = commits.key
            CROSS JOIN conversations ON conversations.key = conversation_key
            WHERE commit_hash IN :hashes
            ORDER BY authored_at, updated_at""",
            hashes=hashes,
        )
