"""A commit as an answer shows it."""

from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.links import CommitRow
from cursor_chat_history.store.commits.messages import split_message
from cursor_chat_history.store.commits.rewrites import IS_LOST, successors
from cursor_chat_history.store.database.reading import Reading


class _Row(NamedTuple):
    commit_hash: str
    repo_path: str
    branch: str | None
    author: str
    message: str
    authored_at: datetime
    created_at: datetime
    is_lost: bool


def commit_row(reading: Reading, key: int, *, with_body: bool = False) -> CommitRow:
    commit = reading.only(
        _Row,
        f"""SELECT commit_hash, repo_path, branch, author, message, authored_at, created_at,
            {IS_LOST} AS is_lost
        FROM commits
        WHERE key = :key""",
        key=key,
    )
    later = successors(reading, commit.commit_hash)[1:] if commit.is_lost else []
    message = split_message(commit.message)
    row = CommitRow(
        commit_hash=commit.commit_hash,
        repo_path=commit.repo_path,
        branch=commit.branch,
        author=commit.author,
        message=message.subject,
        committed_at=commit.authored_at,
        changed_files=reading.column(str, "SELECT path FROM commit_files WHERE commit_key = :key", key=key),
        created_at=commit.created_at,
        replaced_by=later[-1] if later else None,
    )
    if with_body:
        row.body = message.body or None
        row.co_authors = message.co_authors or None
    return row
