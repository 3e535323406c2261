"""Finding commits: by a hash that may be shortened, by time, by file or by author."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.store.commits.commit import ChangedFile
from cursor_chat_history.store.commits.rewrites import successors
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.text.words import shortened

_HASH = re.compile(r"[0-9a-f]{4,64}")


@dataclass(frozen=True)
class StoredCommit:
    """Its times are epoch milliseconds."""

    key: int
    hash: str
    parents: list[str]
    author: str
    subject: str
    authored_at: int
    committed_at: int
    files: list[ChangedFile]
    is_reachable: bool


class CommitName(NamedTuple):
    key: int
    commit_hash: str


class FileCommitTime(NamedTuple):
    path: str
    repository_key: int
    commit_hash: str
    committed_at: int


class _Row(NamedTuple):
    key: int
    commit_hash: str
    parents: list[str]
    author: str
    message: str
    authored_at: int
    committed_at: int
    is_reachable: bool


class _FileRow(NamedTuple):
    commit_key: int
    path: str
    status: str
    old_path: str | None


class _Parents(NamedTuple):
    commit_hash: str
    parents: list[str]


class _Pair(NamedTuple):
    first: int
    second: int


def find_commit(store: Database, name: str) -> StoredCommit:
    """Find a commit by its hash or the start of it."""
    with read(store) as reading:
        return _commits(reading, [commit_named(reading, name).key])[0]


def commit_named(reading: Reading, name: str) -> CommitName:
    """A hash that was rewritten before we saw it leads to its successor."""
    start = name.strip().lower()
    hashes = []
    if _HASH.fullmatch(start):
        # 'g' follows every hexadecimal digit.
        hashes = reading.column(
            str,
            """SELECT commit_hash FROM commits WHERE commit_hash BETWEEN :start AND :start || 'g'
            UNION SELECT old_hash FROM rewrites WHERE old_hash BETWEEN :start AND :start || 'g'
            LIMIT 4""",
            start=start,
        )
    if len(hashes) > 1:
        some = ", ".join(commit_hash[:12] for commit_hash in hashes)
        raise AmbiguousError(f"The hash {name!r} is ambiguous: it fits {some}. Give more of it.")
    known = commits_named(reading, successors(reading, hashes[0])) if hashes else []
    if not known:
        raise NotFoundError(
            f"No commit {shortened(name, 80)!r} is known. Give at least 4 characters of its hash."
        )
    return known[0]


def commits_named(reading: Reading, hashes: list[str]) -> list[CommitName]:
    """Give those of these whole hashes that are stored, in the same order."""
    keys = reading.mapping(
        str, int, "SELECT commit_hash, key FROM commits WHERE commit_hash IN :all", all=hashes
    )
    return [CommitName(keys[commit_hash], commit_hash) for commit_hash in hashes if commit_hash in keys]


def commits_by_key(store: Database, keys: Collection[int]) -> list[StoredCommit]:
    with read(store) as reading:
        return _commits(reading, keys)


def commit_times(store: Database, repository_key: int, since: int, until: int) -> dict[int, int]:
    """Give the key and time of each commit that was committed in the span."""
    with read(store) as reading:
        return reading.mapping(
            int,
            int,
            """SELECT commit_key, committed_at
            FROM repository_commits
            WHERE repository_key = :repository AND committed_at BETWEEN :since AND :until""",
            repository=repository_key,
            since=since,
            until=until,
        )


def recorded_parents(store: Database, repository_key: int, hashes: Collection[str]) -> dict[str, list[str]]:
    """Give those of the hashes that the repository already has, each with its parents."""
    with read(store) as reading:
        rows = reading.each(
            _Parents,
            """SELECT commit_hash, parents
            FROM commits
            CROSS JOIN repository_commits ON commit_key = key
            WHERE repository_key = :repository AND commit_hash IN :hashes""",
            repository=repository_key,
            hashes=list(hashes),
        )
        return dict(rows)


def reachable_hashes(store: Database, repository_key: int, since: int) -> list[str]:
    with read(store) as reading:
        return reading.column(
            str,
            """SELECT commit_hash
            FROM repository_commits
            JOIN commits ON commit_key = key
            WHERE repository_key = :repository AND reachable AND commits.committed_at >= :since""",
            repository=repository_key,
            since=since,
        )


def commits_changing(store: Database, paths: Collection[str], since: int) -> list[FileCommitTime]:
    """List the commits of any repository that changed these paths, oldest first."""
    with read(store) as reading:
        return reading.rows(
            FileCommitTime,
            """SELECT path, repository_key, commit_hash, commits.committed_at
            FROM commit_files
            CROSS JOIN repository_commits USING (commit_key)
            CROSS JOIN commits ON key = commit_key
            WHERE path IN :paths AND commits.committed_at >= :since
            ORDER BY commits.committed_at, commit_hash, repository_key""",
            paths=paths,
            since=since,
        )


def same_authorship(store: Database, hashes: Collection[str]) -> list[tuple[StoredCommit, StoredCommit]]:
    """Pair each of these commits with the others that have its author, its author's date and a file of its.

    Those that were also committed in the same second are left out, unless a branch leads to only one.
    """
    with read(store) as reading:
        pairs = reading.rows(
            _Pair,
            f"""SELECT own.key AS first, other.key AS second
            FROM commits AS own
            CROSS JOIN commits AS other ON other.authored_at = own.authored_at AND other.author = own.author
            WHERE own.commit_hash IN :hashes
            AND (own.committed_at != other.committed_at
                OR {_is_reachable("own")} != {_is_reachable("other")})
            AND EXISTS (
                SELECT 1
                FROM commit_files AS own_file
                JOIN commit_files AS other_file USING (path)
                WHERE own_file.commit_key = own.key AND other_file.commit_key = other.key)""",
            hashes=hashes,
        )
        commits = {
            commit.key: commit for commit in _commits(reading, {key for pair in pairs for key in pair})
        }
    return [(commits[first], commits[second]) for first, second in pairs]


def _is_reachable(table: str) -> str:
    return f"EXISTS (SELECT 1 FROM repository_commits WHERE commit_key = {table}.key AND reachable)"


def _commits(reading: Reading, keys: Collection[int]) -> list[StoredCommit]:
    files = defaultdict(list)
    query = "SELECT commit_key, path, status, old_path FROM commit_files WHERE commit_key IN :keys"
    for file in reading.each(_FileRow, query, keys=keys):
        files[file.commit_key].append(ChangedFile(file.path, file.status, file.old_path))
    rows = reading.each(
        _Row,
        f"""SELECT key, commit_hash, parents, author, message, authored_at, committed_at,
            {_is_reachable("commits")} AS is_reachable
        FROM commits
        WHERE key IN :keys""",
        keys=keys,
    )
    return [
        StoredCommit(
            key=row.key,
            hash=row.commit_hash,
            parents=row.parents,
            author=row.author,
            subject=row.message.partition("\n")[0],
            authored_at=row.authored_at,
            committed_at=row.committed_at,
            files=files[row.key],
            is_reachable=row.is_reachable,
        )
        for row in rows
    ]
