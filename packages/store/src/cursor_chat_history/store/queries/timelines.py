"""Observations by folder, and each repository's choice about timelines."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.schema.instants import now
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER
from cursor_chat_history.store.schema.tables import TimelineSettings
from cursor_chat_history.store.text.hidden_lines import StoredLines
from cursor_chat_history.store.timeline_rows import Row

OBSERVED_FILES = """observations CROSS JOIN observation_files ON observation_key = observations.key
    CROSS JOIN files ON files.key = file_key"""
_IN_FOLDER = """+files.repository_key = :repository AND path > :folder || '/' AND path < :folder || '0'
    AND instr(substr(path, length(:folder) + 2), '/') = 0"""


class Folder(NamedTuple):
    repository_key: int
    checkout: str
    path: str
    """Relative to the checkout."""


class Activity(NamedTuple):
    """An observation, as one folder sees it."""

    key: int
    conversation_key: int
    time: int
    row: Row
    modified_here: bool
    """It changed one of the folder's own files."""
    in_this_checkout: bool
    undone: bool
    is_of_this_project: bool
    """Its conversation is not another project's, and its title tells of no other project's work."""


class FileEdit(NamedTuple):
    key: int
    conversation_key: int
    message_number: int | None
    action: str
    added: StoredLines
    removed: StoredLines


class LinkedWork(NamedTuple):
    """A commit that holds work of a conversation."""

    commit_hash: str
    message_numbers: frozenset[int]
    paths: frozenset[str]


def settings_of(transaction: Transaction, repository_key: int) -> TimelineSettings:
    known = transaction.get(TimelineSettings, repository_key)
    return known or TimelineSettings(repository_key=repository_key, since=now())


def repository_folders(transaction: Transaction, repository_key: int, checkout: str) -> dict[Folder, bool]:
    """Every folder that has had activity in any worktree, with whether a file there was modified."""
    folders: dict[Folder, bool] = {}
    for path, modified in transaction.rows(
        """SELECT path, max(modified) FROM files CROSS JOIN observation_files ON file_key = files.key
        WHERE repository_key = ? GROUP BY path""",
        (repository_key,),
    ):
        folder = Folder(repository_key, checkout, posixpath.dirname(path))
        folders[folder] = folders.get(folder, False) or bool(modified)
    return folders


def activity_in(transaction: Transaction, folder: Folder) -> list[Activity]:
    """Of the folder's own files, not its subfolders'. The newest first."""
    rows = transaction.rows(
        f"""SELECT observations.key, conversation_key, observations.time,
            local_time, type, observations.title,
            max(modified), max(checkout = :checkout), coalesce(undone, 0),
            (conversations.repository_key IS NULL OR conversations.repository_key = :repository
                OR substr(:checkout, 1, length(workspace_root) + 1) = workspace_root || '/')
            AND NOT EXISTS (
                SELECT 1 FROM observation_files AS other
                CROSS JOIN files AS elsewhere ON elsewhere.key = other.file_key
                WHERE other.observation_key = observations.key AND other.modified
                AND elsewhere.repository_key != :repository)
        FROM files CROSS JOIN observation_files ON file_key = files.key
        CROSS JOIN observations ON observations.key = observation_key
        CROSS JOIN conversations ON conversations.key = conversation_key
        LEFT JOIN messages ON messages.id = message_id
        WHERE {_IN_FOLDER} GROUP BY observations.key
        ORDER BY observations.time DESC, observations.title""",
        {"repository": folder.repository_key, "folder": folder.path, "checkout": folder.checkout},
    )
    return [
        Activity(key, conversation_key, time, Row(local_time, type_, title), *map(bool, flags))
        for key, conversation_key, time, local_time, type_, title, *flags in rows
    ]


def retired_digests(transaction: Transaction) -> set[str]:
    return set(transaction.column("SELECT digest FROM retired_rows"))


def modified_paths(transaction: Transaction, observation_key: int) -> list[str]:
    return transaction.column(
        """SELECT DISTINCT path FROM observation_files CROSS JOIN files ON files.key = file_key
        WHERE observation_key = ? AND modified AND path NOT NULL""",
        (observation_key,),
    )


def observation_edits(transaction: Transaction, observation_key: int) -> list[tuple[str, int]]:
    """Each edit's path and key."""
    return transaction.rows(
        """SELECT path, edits.key FROM edits CROSS JOIN files ON files.key = file_key
        WHERE observation_key = ? AND path NOT NULL""",
        (observation_key,),
    )


def neighbours_of(transaction: Transaction, activity: Activity) -> list[int]:
    """The conversation's other observations, the nearest in time first."""
    return transaction.column(
        "SELECT key FROM observations WHERE conversation_key = ? AND key != ? ORDER BY abs(time - ?), key",
        (activity.conversation_key, activity.key, activity.time),
    )


def edits_of_file(transaction: Transaction, repository_key: int, path: str) -> Iterator[FileEdit]:
    """By any conversation, in any worktree. The newest first."""
    for key, conversation_key, number, action, *lines in transaction.rows(
        f"""SELECT edits.key, conversation_key, message_id & {LAST_NUMBER}, action,
            added, added_checksums, removed, removed_checksums
        FROM files CROSS JOIN edits ON file_key = files.key
        WHERE path = ? AND +repository_key = ? ORDER BY time DESC, edits.key DESC""",
        (path, repository_key),
    ):
        yield FileEdit(
            key, conversation_key, number, action, StoredLines(*lines[:2]), StoredLines(*lines[2:])
        )


def linked_work(transaction: Transaction, conversation_key: int) -> list[LinkedWork]:
    """Links that are only a guess are left out."""
    found = []
    for link_key, commit_hash, numbers in transaction.rows(
        """SELECT links.key, commit_hash, message_numbers
        FROM links CROSS JOIN commits ON commits.key = commit_key
        WHERE conversation_key = ? AND NOT uncertain""",
        (conversation_key,),
    ):
        paths = transaction.column("SELECT path FROM link_files WHERE link_key = ?", (link_key,))
        message_numbers = frozenset(map(int, numbers.split()))
        found.append(LinkedWork(commit_hash, message_numbers, frozenset(paths)))
    return found
