"""Recording commits, with their files and the repositories that have them."""

from collections.abc import Sequence

from cursor_chat_history.store.change_log import COMMIT, Change
from cursor_chat_history.store.dates import now_ms, to_ms
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.paths import as_folder
from cursor_chat_history.store.read.exclusions import is_excluded
from cursor_chat_history.store.read.repositories import SELECT_REPOSITORIES, Repository
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.transcript import Commit
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.repositories import save_repository
from cursor_chat_history.store.write.transaction import WriteTransaction, write


def record_commits(store: Database, folder: str, *commits: Commit) -> None:
    """Add commits of the repository whose top is `folder`. Repeating it changes nothing."""
    top = as_folder(folder)
    if not top:
        raise InvalidInputError(f"A repository is named by its absolute path, and {folder!r} is not one.")
    for commit in commits:
        if len(commit.hash) < 7 or commit.hash.strip("0123456789abcdef"):
            raise InvalidInputError(f"{commit.hash[:80]!r} is not a commit's hash in lower-case hexadecimal.")
    if is_excluded(store, top):
        return
    with write(store) as transaction:
        repository = transaction.row(Repository, f"{SELECT_REPOSITORIES} WHERE top = :top", top=top)
        repository = repository or save_repository(transaction, f"{top}/.git", top, None)
        transaction.change("repositories", repository.key, followed=True)
        _save_commits(transaction, repository, commits, reachable=True)


def save_commits(
    store: Database, repository: Repository, commits: Sequence[Commit], *, reachable: bool
) -> None:
    """Add commits to a known repository. `reachable` says that a branch leads to them."""
    with write(store) as transaction:
        _save_commits(transaction, repository, commits, reachable=reachable)


def log_commits_changed(transaction: WriteTransaction, hashes: list[str]) -> None:
    """Have linking look at these commits again, in each repository that has them."""
    changes = transaction.rows(
        Change,
        """SELECT :kind AS kind, key, repository_key, NULL AS since, 0 AS position
        FROM commits
        CROSS JOIN repository_commits ON commit_key = key
        WHERE commit_hash IN :hashes""",
        kind=COMMIT,
        hashes=hashes,
    )
    log_changes(transaction, changes)


def _save_commits(
    transaction: WriteTransaction, repository: Repository, commits: Sequence[Commit], *, reachable: bool
) -> None:
    if not commits:
        return
    _save_commit_rows(transaction, repository, commits)
    query = "SELECT commit_hash, key FROM commits WHERE commit_hash IN :hashes"
    keys = transaction.mapping(str, int, query, hashes=[commit.hash for commit in commits])
    transaction.delete_among("commit_files", "commit_key", keys.values())
    files = [
        {"commit_key": keys[commit.hash], **file._asdict()} for commit in commits for file in commit.files
    ]
    transaction.add_all("commit_files", files, "IGNORE")
    memberships = [
        {
            "commit_key": keys[commit.hash],
            "repository_key": repository.key,
            "committed_at": to_ms(commit.committed_at),
            "reachable": reachable,
        }
        for commit in commits
    ]
    transaction.add_or_update(
        "repository_commits", memberships, "reachable = reachable OR excluded.reachable"
    )
    log_changes(transaction, (Change(COMMIT, key, repository.key) for key in keys.values()))


def _save_commit_rows(
    transaction: WriteTransaction, repository: Repository, commits: Sequence[Commit]
) -> None:
    # A deepened clone shows a commit's true parents, and an imported row has only a subject and one date.
    corrections = """repo_path = coalesce(nullif(repo_path, ''), excluded.repo_path),
        parents = excluded.parents, committed_at = excluded.committed_at, message = excluded.message,
        branch = coalesce(branch, excluded.branch)"""
    rows = [
        {
            "commit_hash": commit.hash,
            "repo_path": repository.top,
            "branch": commit.branch,
            "author": commit.author,
            "parents": list(commit.parents),
            "authored_at": to_ms(commit.authored_at),
            "committed_at": to_ms(commit.committed_at),
            "created_at": now_ms(),
            "message": redact(commit.message, typed=False),
        }
        for commit in commits
    ]
    transaction.add_or_update("commits", rows, corrections)
