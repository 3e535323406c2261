"""Removing conversations, and keeping them out. `leftovers` sees to it that their words leave the disk."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.errors import AmbiguousError, NotFoundError
from cursor_chat_history.store.queries.sql import under
from cursor_chat_history.store.recording import moves
from cursor_chat_history.store.recording.conversations import delete_conversation
from cursor_chat_history.store.recording.echoes import clear_echoes
from cursor_chat_history.store.recording.exclusion_list import (
    Entry,
    Kind,
    entries_in_store,
    read_list,
    write_list,
)
from cursor_chat_history.store.recording.files import after_moves
from cursor_chat_history.store.recording.forks import relatives, settle_family
from cursor_chat_history.store.recording.leftovers import note_leftovers
from cursor_chat_history.store.recording.sources import read_again
from cursor_chat_history.store.recording.timeline_backlog import retire_rows
from cursor_chat_history.store.schema import typescript_store
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS, conversation_of


class Forgotten(NamedTuple):
    conversation_ids: list[str]
    forks: list[str]
    """These remain, with their own copy of what they shared."""


def conversations_under(transaction: Transaction, folder: str) -> list[str]:
    """Those that were opened in the folder or in a worktree of it, worked with its files or went there."""
    return transaction.column(
        f"""SELECT conversation_id FROM conversations WHERE key IN (
            SELECT conversation_key FROM files CROSS JOIN conversation_files ON file_key = files.key
            LEFT JOIN repositories ON repositories.key = files.repository_key
            WHERE {under("location")} OR {under("(top || '/' || path)")}
            UNION SELECT conversation_key FROM visits WHERE {under("location")}
            UNION SELECT id >> {NUMBER_BITS} FROM messages WHERE role = 'tool' AND instr(text, ? || '/'))""",
        [folder] * 10,
    )


def forget(store: Store, kind: Kind, name: str) -> Forgotten:
    """The wish is saved first, so `carry_out_listed` finishes the work if this is interrupted."""
    with store.writing() as transaction:
        write_list(
            store.path, {*entries_in_store(transaction), *(read_list(store.path) or ()), Entry(kind, name)}
        )
        return _forget(transaction, [Entry(kind, name)])


def not_carried_out(store: Store, transaction: Transaction) -> list[Entry]:
    """What the list beside the store keeps out, and the store does not."""
    wanted = read_list(store.path)
    if not wanted:
        return []
    standing = entries_in_store(transaction)
    missing = wanted - standing
    moved = moves.moved_folders(transaction) if missing else {}

    def as_it_is_now(entry: Entry) -> Entry:
        if entry.kind == "project":
            return entry._replace(name=after_moves(entry.name, moved))
        return entry._replace(because_of=after_moves(entry.because_of, moved))

    return sorted(entry for entry in missing if as_it_is_now(entry) not in standing)


def carry_out_listed(store: Store) -> None:
    """Bring the store and the list beside it into step."""
    with store.writing() as transaction:
        missing = not_carried_out(store, transaction)
        if missing:
            _forget(transaction, missing)
        write_list(store.path, entries_in_store(transaction))


def forget_in_backup(store: Store) -> None:
    if typescript_store.copy_path(store.path).exists():
        with store.reading() as transaction:
            entries = entries_in_store(transaction)
        typescript_store.forget_in_copy(store.path, (entry.name for entry in entries))


def exclusions(store: Store, kind: Kind) -> list[str]:
    with store.reading() as transaction:
        return transaction.column("SELECT name FROM exclusions WHERE kind = ?", (kind,))


def exclusion_named(store: Store, kind: Kind, name: str) -> str:
    """Its whole name. A conversation's id may be shortened."""
    standing = exclusions(store, kind)
    if name in standing:
        return name
    is_shortened = kind == "conversation" and name
    meant = [whole for whole in standing if is_shortened and (whole.startswith(name) or f":{name}" in whole)]
    if not meant:
        raise NotFoundError(f"No {kind} {name} is being kept out.")
    if len(meant) > 1:
        raise AmbiguousError(
            f"The id {name!r} is ambiguous: it fits {', '.join(meant[:4])}. Give more of it."
        )
    return meant[0]


def lift(store: Store, kind: Kind, name: str) -> str:
    """What the agents still have comes back with the next sync. Returns the exclusion's whole name."""
    carry_out_listed(store)
    name = exclusion_named(store, kind, name)
    with store.writing() as transaction:
        transaction.run("DELETE FROM exclusions WHERE kind = ? AND name = ?", (kind, name))
        transaction.run("DELETE FROM kept_out WHERE project = ?", (name,))
        unkept = "SELECT conversation_id FROM source_entries EXCEPT SELECT conversation_id FROM conversations"
        read_again(transaction, transaction.column(unkept) if kind == "conversation" else None)
        write_list(store.path, entries_in_store(transaction))
    return name


def _forget(transaction: Transaction, entries: Collection[Entry]) -> Forgotten:
    ids: list[str] = []
    kept_out = [(entry.name, entry.because_of) for entry in entries if entry.because_of]
    projects = [entry.name for entry in entries if entry.kind == "project"]
    for kind, name, because_of in entries:
        if because_of:
            continue
        transaction.run("INSERT OR IGNORE INTO exclusions (kind, name) VALUES (?, ?)", (kind, name))
        if kind == "conversation":
            ids.append(name)
        else:
            within = conversations_under(transaction, name)
            ids += within
            kept_out += [(conversation_id, name) for conversation_id in within]
    transaction.run_many("INSERT OR IGNORE INTO kept_out (conversation_id, project) VALUES (?, ?)", kept_out)
    for project in projects:
        moves.remember_checkouts(transaction, project)
    forks = _delete(transaction, ids)
    for project in projects:
        _drop_commits(transaction, project)
    echoing = {conversation_of(id_) for id_ in clear_echoes(transaction)}
    note_leftovers(transaction, [*ids, *projects, *_ids_of(transaction, echoing)])
    return Forgotten(ids, forks)


def _delete(transaction: Transaction, conversation_ids: list[str]) -> list[str]:
    """Returns the forks that remain."""
    query = f"SELECT key FROM conversations WHERE conversation_id {AMONG}"
    keys = set(transaction.column(query, (listed(conversation_ids),)))
    forks = sorted({relative for key in keys for relative in relatives(transaction, key)} - keys)
    query = f"SELECT key FROM observations WHERE conversation_key {AMONG}"
    retire_rows(transaction, transaction.column(query, (listed(keys),)))
    for key in keys:
        delete_conversation(transaction, key)
    settle_family(transaction, forks)
    transaction.run(
        """DELETE FROM files WHERE key NOT IN (SELECT file_key FROM conversation_files
            UNION ALL SELECT file_key FROM observation_files UNION ALL SELECT file_key FROM edits
            UNION ALL SELECT folder_key FROM commit_claims WHERE folder_key NOT NULL)"""
    )
    return _ids_of(transaction, forks)


def _ids_of(transaction: Transaction, keys: Collection[int]) -> list[str]:
    return transaction.column(f"SELECT conversation_id FROM conversations WHERE key {AMONG}", (listed(keys),))


def _drop_commits(transaction: Transaction, folder: str) -> None:
    """The repository's own row stays. It is how the repository is recognised if it moves."""
    excluded = f"SELECT key FROM repositories WHERE {under('top')}"
    for statement in (
        f"DELETE FROM links WHERE repository_key IN ({excluded})",
        f"DELETE FROM repository_commits WHERE repository_key IN ({excluded})",
        f"DELETE FROM timeline_settings WHERE repository_key IN ({excluded})",
        f"UPDATE repositories SET followed = 0, recorded_since = NULL WHERE key IN ({excluded})",
        f"""DELETE FROM commits WHERE {under("repo_path")}
        AND key NOT IN (SELECT commit_key FROM repository_commits)""",
    ):
        transaction.run(statement, [folder] * 3)
