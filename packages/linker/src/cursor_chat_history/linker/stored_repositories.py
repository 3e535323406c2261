"""The repositories and commits that the store has recorded, as the linker's features ask for them."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.read.commits import commit_named, commits_named, follow_rewrites
from cursor_chat_history.store.read.repositories import (
    SELECT_FORMER_LOCATIONS,
    SELECT_REPOSITORIES,
    FormerLocation,
    Repository,
)
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.store.transcript import ChangedFile


class KnownHistory(NamedTuple):
    """What a store knows of a repository, by which another folder can be told to be the same project."""

    top: str
    origin: str | None
    tips: list[str]
    """The commits that its branches are at, the main branch's first."""
    commits: list[str]
    """The commits that are recorded, oldest first."""
    linked: list[str]
    """Those of the commits that conversations made there."""


def find_repository(store: Database, git_dir: str) -> Repository | None:
    with read(store) as transaction:
        return transaction.row(Repository, f"{SELECT_REPOSITORIES} WHERE git_dir = :git_dir", git_dir=git_dir)


def all_repositories(store: Database) -> list[Repository]:
    """List the repositories, with those that were added last coming first."""
    with read(store) as transaction:
        return transaction.rows(Repository, f"{SELECT_REPOSITORIES} ORDER BY key DESC")


def followed_repositories(store: Database) -> list[Repository]:
    with read(store) as transaction:
        return transaction.rows(Repository, f"{SELECT_REPOSITORIES} WHERE followed ORDER BY key")


def known_history(store: Database, repository_key: int) -> KnownHistory:
    with read(store) as transaction:
        return transaction.only(
            KnownHistory,
            """SELECT top, origin, tips,
                (SELECT json_group_array(commit_hash) FROM (
                    SELECT commit_hash FROM repository_commits AS member
                    CROSS JOIN commits ON commits.key = commit_key
                    WHERE member.repository_key = :key
                    ORDER BY member.committed_at)) AS commits,
                (SELECT json_group_array(DISTINCT commit_hash) FROM links
                    CROSS JOIN commits ON commits.key = commit_key
                    WHERE links.repository_key = :key) AS linked
            FROM repositories
            WHERE key = :key""",
            key=repository_key,
        )


def checkouts_of(store: Database, repository_key: int) -> list[str]:
    """List the folders that are, or once were, checkouts of a repository."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT checkout FROM files WHERE repository_key = :key AND checkout NOT NULL
            UNION SELECT top FROM repositories WHERE key = :key""",
            key=repository_key,
        )


def former_locations(store: Database) -> list[FormerLocation]:
    """List the folders that repositories have left, earliest first."""
    with read(store) as transaction:
        return transaction.rows(FormerLocation, SELECT_FORMER_LOCATIONS)


def unassigned_files(store: Database, limit: int = -1) -> dict[int, str]:
    """Give the key and location of each file whose repository has not been looked for."""
    with read(store) as transaction:
        query = "SELECT key, location FROM files WHERE NOT placed LIMIT :limit"
        return transaction.mapping(int, str, query, limit=limit)


def workspaces_in_no_repository(store: Database) -> list[str]:
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT DISTINCT workspace_root
            FROM conversations
            WHERE repository_key IS NULL AND workspace_root NOT NULL""",
        )


class StoredCommit(NamedTuple):
    """A commit with its files. Its times are epoch milliseconds."""

    key: int
    hash: str
    parents: list[str]
    author: str
    subject: str
    authored_at: int
    committed_at: int
    files: list[ChangedFile]
    is_reachable: bool


class FileCommitTime(NamedTuple):
    path: str
    repository_key: int
    commit_hash: str
    committed_at: int
    is_deletion: bool


def find_commit(store: Database, name: str) -> StoredCommit:
    """Find a commit by its hash or the start of it."""
    with read(store) as transaction:
        return commits_with_files(transaction, [commit_named(transaction, name).key])[0]


def stored_commit(store: Database, commit_hash: str) -> StoredCommit | None:
    """Find this very commit in the store, and not one that has replaced it."""
    with read(store) as transaction:
        keys = [commit.key for commit in commits_named(transaction, [commit_hash])]
        return next(iter(commits_with_files(transaction, keys)), None)


def commits_by_key(store: Database, keys: Collection[int]) -> list[StoredCommit]:
    with read(store) as transaction:
        return commits_with_files(transaction, keys)


def commits_changing(store: Database, paths: Collection[str], since: int) -> list[FileCommitTime]:
    """List the commits of any repository that changed these paths, oldest first."""
    with read(store) as transaction:
        return transaction.rows(
            FileCommitTime,
            """SELECT path, repository_key, commit_hash, commits.committed_at, status = 'D' AS is_deletion
            FROM commit_files
            CROSS JOIN repository_commits USING (commit_key)
            CROSS JOIN commits ON key = commit_key
            WHERE path IN :paths AND commits.committed_at >= :since
            ORDER BY commits.committed_at, commit_hash, repository_key""",
            paths=paths,
            since=since,
        )


def former_hashes(store: Database, hashes: Collection[str]) -> dict[str, list[str]]:
    """Give, for each commit, everything that it was made out of, nearest first."""
    with read(store) as transaction:
        return {commit_hash: predecessors(transaction, commit_hash)[1:] for commit_hash in hashes}


def predecessors(transaction: ReadTransaction, commit_hash: str) -> list[str]:
    """List the commit itself, then everything that it was made out of, nearest first."""
    return follow_rewrites(transaction, commit_hash, "new_hash", "old_hash")


def commits_with_files(transaction: ReadTransaction, keys: Collection[int]) -> list[StoredCommit]:
    return transaction.rows(
        StoredCommit,
        f"""SELECT key, commit_hash AS hash, parents, author,
            substr(message, 1, instr(message || char(10), char(10)) - 1) AS subject,
            authored_at, committed_at,
            (SELECT json_group_array(json_array(path, status, old_path))
                FROM commit_files WHERE commit_key = commits.key) AS files,
            {is_reachable_sql("commits")} AS is_reachable
        FROM commits
        WHERE key IN :keys""",
        keys=keys,
    )


def is_reachable_sql(table: str) -> str:
    """Give SQL for "a branch leads to the commit", where `table` is an alias of `commits`."""
    return f"EXISTS (SELECT 1 FROM repository_commits WHERE commit_key = {table}.key AND reachable)"
