"""Stored commits: finding them, describing them, and following their rewrites.

A rewrite is an amend, a rebase, a squash or a cherry-pick, which makes one commit out of another.
"""

import re
from typing import NamedTuple

from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.results import CommitRow
from cursor_chat_history.store.sqlite import ReadTransaction, starts_with
from cursor_chat_history.store.words import shortened

_HASH_PREFIX = re.compile(r"[0-9a-f]{4,64}")

_CO_AUTHOR = re.compile(r"^co-authored-by: *(.+)$", re.IGNORECASE | re.MULTILINE)
# Signatures, and the ids that tools add. Trailers that refer to an issue or a page are worth reading.
_BOOKKEEPING = re.compile(
    r"^(?:(?:co-authored|signed-off)-by:.*|\w+(?:-\w+)+: [\w-]*\d[\w-]{6,}|\W*Generated with \[.*)$\n?",
    re.IGNORECASE | re.MULTILINE,
)

_IS_UNREACHABLE = "0 IS (SELECT max(reachable) FROM repository_commits WHERE commit_key = commits.key)"
"""A condition on `commits`: no branch leads to it."""

IS_SUPERSEDED = f"""({_IS_UNREACHABLE} AND (
    EXISTS (SELECT 1 FROM rewrites WHERE old_hash = commits.commit_hash)
    OR EXISTS (
        SELECT 1
        FROM links AS own
        JOIN link_files AS own_file ON own_file.link_key = own.key
        JOIN links AS later ON later.conversation_key = own.conversation_key
        JOIN link_files AS file ON file.link_key = later.key AND file.path = own_file.path
        JOIN repository_commits AS squashed ON squashed.commit_key = later.commit_key
        WHERE own.commit_key = commits.key
        AND squashed.reachable
        AND squashed.committed_at >= commits.committed_at)))"""
"""A condition on `commits`: it is unreachable, and another has replaced it. Its hash still finds it."""


class CommitName(NamedTuple):
    key: int
    commit_hash: str


class MessageParts(NamedTuple):
    subject: str
    body: str
    co_authors: list[str]


def commit_named(transaction: ReadTransaction, name: str) -> CommitName:
    """Find a commit by the start of its hash. One that was rewritten before we saw it gives its successor."""
    start = name.strip().lower()
    hashes = []
    if _HASH_PREFIX.fullmatch(start):
        hashes = transaction.column(
            str,
            """SELECT commit_hash FROM commits WHERE :is_stored
            UNION SELECT old_hash FROM rewrites WHERE :was_rewritten
            LIMIT 4""",
            is_stored=starts_with("commit_hash", start),
            was_rewritten=starts_with("old_hash", start),
        )
    if len(hashes) > 1:
        some = ", ".join(commit_hash[:12] for commit_hash in hashes)
        raise AmbiguousError(f"The hash {name!r} is ambiguous: it fits {some}. Give more of it.")
    known = commits_named(transaction, successors(transaction, hashes[0])) if hashes else []
    if not known:
        raise NotFoundError(
            f"No commit {shortened(name, 80)!r} is known. Give at least 4 characters of its hash."
        )
    return known[0]


def commits_named(transaction: ReadTransaction, hashes: list[str]) -> list[CommitName]:
    """Give those of these whole hashes that are stored, in the same order."""
    keys = transaction.mapping(
        str, int, "SELECT commit_hash, key FROM commits WHERE commit_hash IN :all", all=hashes
    )
    return [CommitName(keys[commit_hash], commit_hash) for commit_hash in hashes if commit_hash in keys]


def commit_row(transaction: ReadTransaction, key: int, *, with_body: bool = False) -> CommitRow:
    """Describe a commit as answers show it."""
    commit = transaction.only(
        CommitRow,
        """SELECT commit_hash, repo_path, branch, author, message, authored_at AS committed_at, created_at,
            (SELECT json_group_array(path) FROM commit_files WHERE commit_key = :key) AS changed_files
        FROM commits
        WHERE key = :key""",
        key=key,
    )
    message = split_message(commit.message)
    commit.message = message.subject
    if with_body:
        commit.body = message.body or None
        commit.co_authors = message.co_authors or None
    if transaction.exists(f"SELECT 1 FROM commits WHERE key = :key AND {_IS_UNREACHABLE}", key=key):
        later = successors(transaction, commit.commit_hash)[1:]
        commit.replaced_by = later[-1] if later else None
    return commit


def split_message(message: str) -> MessageParts:
    """Split a commit's message into its parts. The body is without signatures and tools' ids."""
    subject, _, rest = message.replace("\r\n", "\n").partition("\n")
    co_authors = dict.fromkeys(name.strip() for name in _CO_AUTHOR.findall(rest))
    return MessageParts(subject, _BOOKKEEPING.sub("", rest).strip(), list(co_authors))


def successors(transaction: ReadTransaction, commit_hash: str) -> list[str]:
    """List the commit itself, then everything that was made out of it."""
    return follow_rewrites(transaction, commit_hash, "old_hash", "new_hash")


def follow_rewrites(transaction: ReadTransaction, commit_hash: str, near: str, far: str) -> list[str]:
    return transaction.column(
        str,
        f"""WITH RECURSIVE line (hash) AS (
            VALUES (:start)
            UNION SELECT {far} FROM rewrites JOIN line ON {near} = hash)
        SELECT hash FROM line""",
        start=commit_hash,
    )
