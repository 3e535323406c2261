"""Finding and describing the commits that an answer names, whether the store has them or not."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import describe
from cursor_chat_history.linker.why.results import FileCommit
from cursor_chat_history.store import Commit, CommitRow, Store
from cursor_chat_history.store.dates import now
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.commits import IS_SUPERSEDED, commit_row, commits_named, split_message
from cursor_chat_history.store.read.files import FileMatch, is_in_repository
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, read, under


class _ChangingCommit(NamedTuple):
    key: int
    is_direct: bool


def described_commits(store: Store, checkout: Checkout, hashes: Sequence[str]) -> dict[str, FileCommit]:
    """Describe each commit with its body and its links, whether the store has it or not."""
    with read(store) as transaction:
        found = {
            commit.commit_hash: _file_commit(transaction, _ChangingCommit(commit.key, True), with_body=True)
            for commit in commits_named(transaction, list(hashes))
        }
    unstored = [commit_hash for commit_hash in hashes if commit_hash not in found]
    for commit_hash, row in described_by_git(checkout, unstored).items():
        found[commit_hash] = FileCommit(commit=row, relevance="direct", conversation_ids=[])
    return found


def described_by_git(checkout: Checkout, hashes: Sequence[str]) -> dict[str, CommitRow]:
    """Describe commits that the store lacks, such as those from before the first conversation."""
    return {commit.hash: _as_commit_row(checkout, commit) for commit in describe(Git.of(checkout), hashes)}


def file_commits(
    store: Database, match: FileMatch, limit: int | None, scope: Scope | None
) -> list[FileCommit]:
    """List the latest commits that changed the file, leaving out those that others have replaced."""
    with read(store) as transaction:
        changing = transaction.rows(
            _ChangingCommit,
            """SELECT key, max(path IN :direct) AS is_direct
            FROM commit_files
            CROSS JOIN commits ON key = commit_key
            WHERE path IN :paths AND :is_in_repository AND :is_in_scope
            GROUP BY key
            ORDER BY authored_at DESC, commit_hash""",
            direct=[path for path, is_direct in match.paths.items() if is_direct],
            paths=list(match.paths),
            is_in_repository=is_in_repository(match),
            is_in_scope=_is_commit_in(scope) if scope else Sql("1"),
        )
        is_replaced = f"SELECT 1 FROM commits WHERE key = :key AND {IS_SUPERSEDED}"
        current = (commit for commit in changing if not transaction.exists(is_replaced, key=commit.key))
        return [_file_commit(transaction, commit) for commit in islice(current, limit)]


def _as_commit_row(checkout: Checkout, commit: Commit) -> CommitRow:
    from cursor_chat_history.store.redaction.redact import redact  # its rules are slow to load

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


def _is_commit_in(scope: Scope) -> Sql:
    return Sql(
        """EXISTS (
            SELECT 1
            FROM repository_commits
            CROSS JOIN repositories ON repositories.key = repository_key
            WHERE commit_key = commits.key AND (git_dir = :git_dir OR :is_inside))""",
        git_dir=scope.git_dir,
        is_inside=under("top", scope.folder),
    )


def _file_commit(
    transaction: ReadTransaction, commit: _ChangingCommit, *, with_body: bool = False
) -> FileCommit:
    linked = transaction.column(
        str,
        """SELECT conversation_id
        FROM links
        JOIN conversations ON conversations.key = conversation_key
        WHERE commit_key = :key
        ORDER BY confidence DESC, conversation_id""",
        key=commit.key,
    )
    return FileCommit(
        commit=commit_row(transaction, commit.key, with_body=with_body),
        relevance="direct" if commit.is_direct else "indirect",
        conversation_ids=linked,
    )
