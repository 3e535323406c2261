"""Recording commits, and which of them are rewrites of others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.tables import Repository
from cursor_chat_history.store.text.redaction import redact


class ChangedFile(NamedTuple):
    path: str
    status: str = "M"
    old_path: str | None = None


@dataclass(slots=True, kw_only=True)
class NewCommit:
    hash: str
    author: str
    message: str
    authored_at: datetime
    committed_at: datetime
    files: Sequence[ChangedFile]
    parents: Sequence[str] = ()
    branch: str | None = None


def record_commits(
    transaction: Transaction, repository: Repository, commits: Iterable[NewCommit], *, reachable: bool
) -> None:
    recorded_at = to_ms(now())
    for commit in commits:
        times = to_ms(commit.authored_at), to_ms(commit.committed_at)
        key = transaction.value(
            """INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (commit_hash)
            DO UPDATE SET parents = excluded.parents, committed_at = excluded.committed_at,
                message = excluded.message, branch = coalesce(branch, excluded.branch) RETURNING key""",
            (
                *(
                    commit.hash,
                    repository.top,
                    commit.branch,
                    commit.author,
                    " ".join(commit.parents),
                    *times,
                ),
                *(recorded_at, redact(commit.message, typed=False)),
            ),
        )
        transaction.run("DELETE FROM commit_files WHERE commit_key = ?", (key,))
        transaction.run_many(
            "INSERT OR IGNORE INTO commit_files VALUES (?, ?, ?, ?)", [(key, *f) for f in commit.files]
        )
        transaction.run(
            """INSERT INTO repository_commits VALUES (?, ?, ?, ?, 1)
            ON CONFLICT DO UPDATE SET unlinked = 1, reachable = reachable OR excluded.reachable""",
            (key, repository.key, times[1], reachable),
        )


def recorded_parents(
    transaction: Transaction, repository: Repository, hashes: Iterable[str]
) -> dict[str, str]:
    """Those of `hashes` that the repository already has, each with its parents."""
    return dict(
        transaction.rows(
            f"""SELECT commit_hash, parents FROM commits CROSS JOIN repository_commits ON commit_key = key
            WHERE repository_key = ? AND commit_hash {AMONG}""",
            (repository.key, listed(hashes)),
        )
    )


def reachable_hashes(transaction: Transaction, repository: Repository, since: int) -> list[str]:
    return transaction.column(
        """SELECT commit_hash FROM repository_commits JOIN commits ON commit_key = key
        WHERE repository_key = ? AND reachable AND commits.committed_at >= ?""",
        (repository.key, since),
    )


def set_reachable(
    transaction: Transaction, repository: Repository, hashes: Iterable[str], reachable: bool
) -> None:
    transaction.run(
        f"""UPDATE repository_commits SET reachable = ?1 WHERE +repository_key = ?2 AND reachable != ?1
        AND commit_key IN (SELECT key FROM commits WHERE commit_hash {AMONG})""",
        (reachable, repository.key, listed(hashes)),
    )


def presume_reachable(
    transaction: Transaction, repository: Repository, hashes: Iterable[str], before: int
) -> None:
    """Commits older than the part of the history that is followed are not known to be lost."""
    old = transaction.column(
        f"SELECT commit_hash FROM commits WHERE committed_at < ? AND commit_hash {AMONG}",
        (before, listed(hashes)),
    )
    set_reachable(transaction, repository, old, True)


def set_branch(transaction: Transaction, commit_hash: str, branch: str) -> None:
    transaction.run("UPDATE commits SET branch = ? WHERE commit_hash = ?", (branch, commit_hash))


def record_rewrites(transaction: Transaction, pairs: Iterable[tuple[str, str]]) -> None:
    """Each pair is (old hash, new hash). The new commit, and all made from it, are linked again."""
    for old, new in pairs:
        if (
            old != new
            and transaction.run("INSERT OR IGNORE INTO rewrites VALUES (?, ?)", (old, new)).rowcount
        ):
            transaction.run(
                f"""UPDATE repository_commits SET unlinked = 1
                WHERE commit_key IN (SELECT key FROM commits WHERE commit_hash {AMONG})""",
                (listed(successors(transaction, new)),),
            )


def notice_rewrites(transaction: Transaction, hashes: Iterable[str]) -> None:
    """Without a hook to say so, a rewrite is known by what git keeps: the author and the author's date.

    It must also share a file, and keep the subject or else take the old commit's place.
    """
    subject = "substr({0}.message, 1, instr({0}.message || char(10), char(10)) - 1)".format
    is_live = "EXISTS (SELECT 1 FROM repository_commits WHERE commit_key = {}.key AND reachable)".format
    rows = transaction.rows(
        f"""SELECT a.committed_at, {is_live("a")} AS a_live, a.commit_hash,
            b.committed_at, {is_live("b")} AS b_live, b.commit_hash
        FROM commits AS a CROSS JOIN commits AS b ON b.authored_at = a.authored_at AND b.author = a.author
        WHERE a.commit_hash {AMONG} AND (a.committed_at != b.committed_at OR a_live != b_live)
        AND ({subject("a")} = {subject("b")} OR (a.parents = b.parents AND a_live != b_live))
        AND a.commit_hash != b.parents AND b.commit_hash != a.parents
        AND EXISTS (SELECT 1 FROM commit_files AS f JOIN commit_files AS g USING (path)
                    WHERE f.commit_key = a.key AND g.commit_key = b.key)""",
        (listed(hashes),),
    )
    ordered = (sorted([row[:3], row[3:]]) for row in rows)
    record_rewrites(transaction, [(old[2], new[2]) for old, new in ordered])


def successors(transaction: Transaction, commit_hash: str) -> list[str]:
    """The commit itself, then everything that was made out of it."""
    return _lineage(transaction, commit_hash, "old_hash", "new_hash")


def predecessors(transaction: Transaction, commit_hash: str) -> list[str]:
    """The commit itself, then everything that it was made out of, nearest first."""
    return _lineage(transaction, commit_hash, "new_hash", "old_hash")


def _lineage(transaction: Transaction, commit_hash: str, near: str, far: str) -> list[str]:
    return transaction.column(
        f"""WITH RECURSIVE line (hash) AS (VALUES (?) UNION SELECT {far} FROM rewrites JOIN line
        ON {near} = hash)
        SELECT hash FROM line""",
        (commit_hash,),
    )
