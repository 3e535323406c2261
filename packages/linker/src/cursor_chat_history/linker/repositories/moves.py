"""Following a repository that is no longer where it was. Everything that names its files moves with it."""

import posixpath
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cursor_chat_history.store.change_log import REASSIGNED, Change
from cursor_chat_history.store.paths import after_moves, is_within
from cursor_chat_history.store.read.exclusions import (
    ExclusionEntry,
    read_exclusion_list,
    write_exclusion_list,
)
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database, as_json, under
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.repositories import save_former_locations
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_FILE_COLUMNS = {
    "conversation_files": "file_key",
    "touches": "file_key",
    "message_folders": "file_key",
    "edits": "file_key",
    "observation_files": "file_key",
    "commit_claims": "folder_key",
}
_MERGED_AT_ONCE = 1000


class _MovedFile(NamedTuple):
    key: int
    location: str
    path: str | None


class _MovedConversation(NamedTuple):
    key: int
    workspace_root: str | None
    repository_key: int | None


def set_aside(store: Database, repository: Repository) -> None:
    """Give a repository a name that no folder has, until it turns up. Another one has taken its folder."""
    suffix = f" (moved, #{repository.key})"
    with write(store) as transaction:
        _move_repository(transaction, repository.key, repository.git_dir + suffix, repository.top + suffix)


def relocate(store: Database, repository_key: int, git_dir: str, top: str) -> None:
    """Move a repository to another folder. Everything that names its files follows it."""
    with write(store) as transaction:
        _move_repository(transaction, repository_key, git_dir, top)
        transaction.run(
            "UPDATE conversations SET project_name = :name WHERE repository_key = :repository",
            name=posixpath.basename(top),
            repository=repository_key,
        )


def respell_exclusion(store: Database, old: str, new: str) -> None:
    """Give an excluded folder another spelling, in the store and in the exclusion list."""
    moved = {old: new}
    with write(store) as transaction:
        _move_exclusions(transaction, old, new)
        listed = {
            ExclusionEntry(kind, moved.get(name, name), moved.get(because_of, because_of))
            for kind, name, because_of in read_exclusion_list(store.path) or ()
        }
        write_exclusion_list(store.path, listed)


def _move_repository(transaction: WriteTransaction, repository_key: int, git_dir: str, top: str) -> None:
    query = "SELECT top FROM repositories WHERE key = :key"
    old_top = transaction.value(str, query, key=repository_key) or top
    transaction.change("repositories", repository_key, git_dir=git_dir, top=top)
    if top == old_top:
        return
    files = transaction.rows(
        _MovedFile,
        """SELECT key, location, path
        FROM files
        WHERE (repository_key = :repository AND checkout = :top)
        OR (repository_key IS NULL AND :is_inside)""",
        repository=repository_key,
        top=old_top,
        is_inside=under("location", old_top),
    )
    # A folder that was reached through a link has more than one name.
    moved = {old_top: top}
    for _, location, path in files:
        if path is not None and (not path or location.endswith(f"/{path}")):
            moved[location.removesuffix(path).rstrip("/")] = top
    save_former_locations(transaction, repository_key, moved)
    _move_conversations(transaction, repository_key, [file.key for file in files], moved)
    _move_files(transaction, repository_key, top, files, moved)
    _move_exclusions(transaction, old_top, top)
    query = "SELECT DISTINCT location FROM visits WHERE :is_inside"
    for location in transaction.column(str, query, is_inside=under("location", old_top)):
        _replace(transaction, "visits", "location", {location: after_moves(location, moved)})
    _replace(transaction, "commits", "repo_path", {old_top: top})
    _replace(transaction, "stale_folders", "checkout", {old_top: top})


def _move_conversations(
    transaction: WriteTransaction, repository_key: int, file_keys: Collection[int], moved: dict[str, str]
) -> None:
    conversations = transaction.rows(
        _MovedConversation,
        """SELECT key, workspace_root, repository_key
        FROM conversations
        WHERE key IN (SELECT conversation_key FROM conversation_files WHERE file_key IN :files)""",
        files=file_keys,
    )
    former_keys = transaction.column(
        int,
        "SELECT key FROM former_places WHERE repository_key = :repository AND folder IN :folders",
        repository=repository_key,
        folders=list(moved),
    )
    for key, workspace, own_repository in conversations:
        uses = [{"conversation_key": key, "place_key": former} for former in former_keys]
        transaction.add_all("former_place_users", uses, "IGNORE")
        new_workspace = workspace and after_moves(workspace, moved)
        if new_workspace == workspace or own_repository not in (None, repository_key):
            continue
        transaction.change("conversations", key, workspace_root=new_workspace, repository_key=repository_key)
        if own_repository is None:
            log_changes(transaction, [Change(REASSIGNED, key)])


def _move_files(
    transaction: WriteTransaction,
    repository_key: int,
    top: str,
    files: list[_MovedFile],
    moved: dict[str, str],
) -> None:
    duplicates: list[tuple[int, int]] = []
    for file in files:
        location = after_moves(file.location, moved)
        query = "SELECT key, location, path FROM files WHERE location = :location"
        kept = transaction.row(_MovedFile, query, location=location) or file
        if kept.key != file.key:
            duplicates.append((file.key, kept.key))
        transaction.change(
            "files",
            kept.key,
            location=location,
            name=posixpath.basename(location),
            repository_key=repository_key,
            checkout=top,
            path=location[len(top) + 1 :] if kept.path is None else kept.path,
            placed=True,
        )
    for start in range(0, len(duplicates), _MERGED_AT_ONCE):
        _merge_files(transaction, dict(duplicates[start : start + _MERGED_AT_ONCE]))


def _merge_files(transaction: WriteTransaction, duplicates: dict[int, int]) -> None:
    """Replace each file by the row that already had its new path."""
    for table, column in _FILE_COLUMNS.items():
        _replace(transaction, table, column, duplicates)
    transaction.delete_among("files", "key", duplicates)


def _move_exclusions(transaction: WriteTransaction, old_top: str, top: str) -> None:
    """Have exclusions follow a repository.

    Only the repository's own leaves the old folder. That of a folder above or inside it applies to both.
    """
    added = []
    for name in transaction.column(str, "SELECT name FROM exclusions WHERE kind = 'project'"):
        if name == old_top:
            _replace(transaction, "exclusions", "name", {name: top})
            _replace(transaction, "kept_out", "project", {name: top})
        elif is_within(name, old_top):
            added.append(after_moves(name, {old_top: top}))
        elif is_within(old_top, name) and not is_within(top, name):
            added.append(top)
    transaction.add_all("exclusions", [{"kind": "project", "name": name} for name in added], "IGNORE")


def _replace(
    transaction: WriteTransaction, table: str, column: str, values: Mapping[int, int] | Mapping[str, str]
) -> None:
    """Put new values in the place of old ones. A row that is then in the way is deleted."""
    transaction.run(
        f"""UPDATE OR REPLACE {table}
        SET {column} = (
            SELECT json_extract(value, '$[1]') FROM json_each(:pairs)
            WHERE json_extract(value, '$[0]') = {column})
        WHERE {column} IN :old""",
        pairs=as_json(list(values.items())),
        old=list(values),
    )
