"""Exclusions: what the user has asked us not to keep, and how far that has been carried out.

The exclusion list is a copy of them in a file beside the store. It outlives a store that is damaged or
replaced by an older one, so neither brings anything back.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.paths import OWNER_ONLY, after_moves, is_within, replace_file, resolved
from cursor_chat_history.store.read.repositories import moved_folders
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.store.transcript import Message, Transcript

ExclusionKind: TypeAlias = Literal["conversation", "project"]


class ExclusionEntry(NamedTuple):
    """One exclusion, as the exclusion list has it."""

    kind: ExclusionKind
    name: str
    because_of: str = ""
    """The excluded project, for a conversation that is excluded on its account."""


def excluded(store: Database, kind: ExclusionKind) -> list[str]:
    """List the forgotten conversations' ids, or the excluded projects' folders."""
    with read(store) as transaction:
        return transaction.column(str, "SELECT name FROM exclusions WHERE kind = :kind", kind=kind)


def exclusion_named(store: Database, kind: ExclusionKind, name: str) -> str:
    """Give an exclusion's whole name. A conversation's id may be shortened."""
    stored = excluded(store, kind)
    if name in stored:
        return name
    matches = []
    if kind == "conversation" and name:
        matches = [whole for whole in stored if whole.startswith(name) or f":{name}" in whole]
    if not matches:
        raise NotFoundError(f"No {kind} {name} is being kept out.")
    if len(matches) > 1:
        raise AmbiguousError(
            f"The id {name!r} is ambiguous: it fits {', '.join(matches[:4])}. Give more of it."
        )
    return matches[0]


def forgotten_ids(store: Database) -> list[str]:
    """List the conversations of which nothing is kept, by the user's wish or on a project's account."""
    with read(store) as transaction:
        return transaction.column(
            str,
            """SELECT name FROM exclusions WHERE kind = 'conversation'
            UNION SELECT conversation_id FROM kept_out
            EXCEPT SELECT conversation_id FROM conversations""",
        )


def is_excluded(store: Database, *paths: str) -> bool:
    """Tell whether any of these paths is in an excluded project."""
    return bool(folders_containing(excluded(store, "project"), paths))


def folders_containing(folders: list[str], paths: Iterable[str | None]) -> list[str]:
    """Pick the folders that contain any of these paths."""
    if not folders:
        return []
    distinct = set(filter(None, paths))
    return [folder for folder in folders if any(is_within(path, folder) for path in distinct)]


def paths_of(transcript: Transcript) -> Iterator[str]:
    """Give every file and folder that a conversation had to do with."""
    if transcript.workspace:
        yield transcript.workspace
        yield resolved(transcript.workspace)
    if transcript.project_root:
        yield transcript.project_root
    yield from transcript.other_projects
    yield from transcript.relevant_files
    yield from transcript.attached_folders
    for message in transcript.messages:
        yield from paths_of_message(message)


def paths_of_message(message: Message) -> Iterator[str]:
    yield from (edit.path for edit in message.edits)
    yield from (touch.path for touch in message.touches)


def pending_exclusions(store: Database, transaction: ReadTransaction) -> list[ExclusionEntry]:
    """List the exclusions that the exclusion list has, and the store does not."""
    wanted = read_exclusion_list(store.path)
    if not wanted:
        return []
    stored = stored_exclusions(transaction)
    missing = wanted - stored
    moved = moved_folders(transaction) if missing else {}

    def as_it_is_now(entry: ExclusionEntry) -> ExclusionEntry:
        if entry.kind == "project":
            return entry._replace(name=after_moves(entry.name, moved))
        return entry._replace(because_of=after_moves(entry.because_of, moved))

    return sorted(entry for entry in missing if as_it_is_now(entry) not in stored)


def stored_exclusions(transaction: ReadTransaction) -> set[ExclusionEntry]:
    rows = transaction.rows(
        ExclusionEntry,
        """SELECT kind, name, '' AS because_of FROM exclusions
        UNION ALL
        SELECT 'conversation', conversation_id, project FROM kept_out""",
    )
    return set(rows)


def read_exclusion_list(store_path: Path) -> set[ExclusionEntry] | None:
    """Read the exclusion list. None if there is none that can be read."""
    try:
        return {ExclusionEntry(*entry) for entry in json.loads(_list_path(store_path).read_bytes())}
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write_exclusion_list(store_path: Path, entries: set[ExclusionEntry]) -> None:
    if entries != read_exclusion_list(store_path):
        replace_file(_list_path(store_path), json.dumps(sorted(entries)).encode(), OWNER_ONLY)


def _list_path(store_path: Path) -> Path:
    return store_path.with_name(f"{store_path.name}.kept-out.json")
