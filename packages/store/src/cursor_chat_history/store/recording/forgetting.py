"""Removing conversations so that their words are gone from the file, and keeping them out."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Literal, TypeAlias

from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.queries.sql import under
from cursor_chat_history.store.recording.conversations import delete_conversation, key_of
from cursor_chat_history.store.recording.forks import relatives, settle_family
from cursor_chat_history.store.recording.sources import read_again
from cursor_chat_history.store.schema.typescript_store import copy_path

Kind: TypeAlias = Literal["conversation", "project"]


def conversations_under(store: Store, folder: str) -> list[str]:
    """Those that were opened in the folder or in a worktree of it, or that worked with its files."""
    with store.reading() as transaction:
        return transaction.column(
            f"""SELECT conversation_id FROM conversations WHERE key IN (
                SELECT conversation_key FROM files CROSS JOIN conversation_files ON file_key = files.key
                WHERE {under("location")} OR repository_key IN (SELECT key FROM repositories
                WHERE {under("top")}))""",
            [folder] * 6,
        )


def forget(store: Store, kind: Kind, name: str, conversation_ids: Sequence[str]) -> list[str]:
    """Returns the forks that remain, which hold their own copy of what they shared with these.

    Follow it with `store.compact()`, or the words linger in free pages.
    """
    with store.writing() as transaction:
        transaction.run("INSERT OR IGNORE INTO exclusions VALUES (?, ?)", (kind, name))
        keys = {key for conversation_id in conversation_ids if (key := key_of(transaction, conversation_id))}
        forks = sorted({relative for key in keys for relative in relatives(transaction, key)} - keys)
        for key in keys:
            delete_conversation(transaction, key)
        settle_family(transaction, forks)
        _drop_unused_files(transaction)
        if kind == "project":
            _drop_repositories(transaction, name)
        remaining = transaction.column(
            f"SELECT conversation_id FROM conversations WHERE key {AMONG}", (listed(forks),)
        )
    _forget_in_copy(store, conversation_ids)
    return remaining


def exclusions(store: Store, kind: Kind) -> list[str]:
    with store.reading() as transaction:
        return transaction.column("SELECT name FROM exclusions WHERE kind = ?", (kind,))


def lift(store: Store, kind: Kind, name: str) -> str:
    """What the agents still have comes back with the next sync. Returns the exclusion's whole name."""
    standing = exclusions(store, kind)
    begun = [
        e for e in standing if kind == "conversation" and name and (e.startswith(name) or f":{name}" in e)
    ]
    if not (meant := [name] if name in standing else begun):
        raise NotFoundError(f"No {kind} {name} is being kept out.")
    if len(meant) > 1:
        raise AmbiguousError(
            f"The id {name!r} is ambiguous: it fits {', '.join(meant[:4])}. Give more of it."
        )
    with store.writing() as transaction:
        transaction.run("DELETE FROM exclusions WHERE kind = ? AND name = ?", (kind, meant[0]))
        unkept = "SELECT conversation_id FROM source_entries EXCEPT SELECT conversation_id FROM conversations"
        read_again(transaction, transaction.column(unkept) if kind == "conversation" else None)
    return meant[0]


def _drop_unused_files(transaction: Transaction) -> None:
    transaction.run(
        """DELETE FROM files WHERE key NOT IN (SELECT file_key FROM conversation_files
            UNION ALL SELECT file_key FROM observation_files UNION ALL SELECT file_key FROM edits
            UNION ALL SELECT folder_key FROM commit_claims WHERE folder_key NOT NULL)"""
    )


def _drop_repositories(transaction: Transaction, folder: str) -> None:
    excluded = f"SELECT key FROM repositories WHERE {under('top')}"
    for statement in (
        f"DELETE FROM links WHERE repository_key IN ({excluded})",
        f"""UPDATE files SET repository_key = NULL, checkout = NULL, path = NULL
        WHERE repository_key IN ({excluded})""",
        f"DELETE FROM repositories WHERE key IN ({excluded})",
        f"""DELETE FROM commits WHERE {under("repo_path")} AND key NOT IN (SELECT commit_key
        FROM repository_commits)""",
    ):
        transaction.run(statement, [folder] * 3)


def _forget_in_copy(store: Store, conversation_ids: Sequence[str]) -> None:
    """The copy that was saved of the TypeScript program's store is one of our files too."""
    if copy_path(store.path).exists():
        with closing(sqlite3.connect(copy_path(store.path), isolation_level=None)) as copy:
            for table in ("links", "conversations"):
                copy.execute(f"DELETE FROM {table} WHERE conversationId {AMONG}", (listed(conversation_ids),))
            copy.execute("VACUUM")
