"""Following a repository that is no longer where it was. Everything that names its files moves with it."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Update
from sqlmodel import case, col, delete, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.change_log import REASSIGNED, Change
from cursor_chat_history.store.paths import after_moves, is_within
from cursor_chat_history.store.read.exclusions import (
    ExclusionEntry,
    read_exclusion_list,
    write_exclusion_list,
)
from cursor_chat_history.store.read.repositories import Repository
from cursor_chat_history.store.sqlite import Database, under
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.repositories import save_former_locations
from cursor_chat_history.store.write.transaction import WriteTransaction, among, write

_FILE_COLUMNS: dict[type[schema.Table], str] = {
    schema.ConversationFile: "file_key",
    schema.Touch: "file_key",
    schema.MessageFolder: "file_key",
    schema.Edit: "file_key",
    schema.ObservationFile: "file_key",
    schema.CommitClaim: "folder_key",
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
        renaming = update(schema.Conversation).values(project_name=posixpath.basename(top))
        transaction.run(renaming.filter_by(repository_key=repository_key))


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
    transaction.change(schema.Repository, repository_key, git_dir=git_dir, top=top)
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
        visits = _replacing(schema.VisitedPath).filter_by(location=location)
        transaction.run(visits.values(location=after_moves(location, moved)))
    transaction.run(update(schema.Commit).filter_by(repo_path=old_top).values(repo_path=top))
    transaction.run(_replacing(schema.StaleFolder).filter_by(checkout=old_top).values(checkout=top))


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
        transaction.add_all(schema.FormerLocationUse, uses, "IGNORE")
        new_workspace = workspace and after_moves(workspace, moved)
        if new_workspace == workspace or own_repository not in (None, repository_key):
            continue
        transaction.change(
            schema.Conversation, key, workspace_root=new_workspace, repository_key=repository_key
        )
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
            schema.File,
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
    for table, name in _FILE_COLUMNS.items():
        column = getattr(table, name)
        transaction.run(
            _replacing(table)
            .where(column.in_(among(duplicates)))
            .values({name: case(duplicates, value=column)})
        )
    transaction.run(delete(schema.File).where(col(schema.File.key).in_(among(duplicates))))


def _move_exclusions(transaction: WriteTransaction, old_top: str, top: str) -> None:
    """Have exclusions follow a repository.

    Only the repository's own leaves the old folder. That of a folder above or inside it applies to both.
    """
    added = []
    for name in transaction.column(str, "SELECT name FROM exclusions WHERE kind = 'project'"):
        if name == old_top:
            transaction.run(_replacing(schema.Exclusion).filter_by(name=name).values(name=top))
            transaction.run(
                _replacing(schema.ExcludedConversation).filter_by(project=name).values(project=top)
            )
        elif is_within(name, old_top):
            added.append(after_moves(name, {old_top: top}))
        elif is_within(old_top, name) and not is_within(top, name):
            added.append(top)
    transaction.add_all(schema.Exclusion, [{"kind": "project", "name": name} for name in added], "IGNORE")


def _replacing(table: type[schema.Table]) -> Update:
    return update(table).prefix_with("OR REPLACE")
