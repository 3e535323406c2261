"""A repository that is no longer where it was. Everything that names its files follows it."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Update
from sqlmodel import case, col, delete, update

from cursor_chat_history.store.changes.log import PLACEMENT, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.sql import under
from cursor_chat_history.store.database.tables import commits as tables
from cursor_chat_history.store.database.tables.base import Table
from cursor_chat_history.store.database.tables.bookkeeping import Exclusion, KeptOut
from cursor_chat_history.store.database.tables.conversations import (
    CommitClaim,
    Conversation,
    ConversationFile,
    Edit,
    File,
    MessageFolder,
    Touch,
    Visit,
)
from cursor_chat_history.store.database.tables.observations import ObservationFile, StaleFolder
from cursor_chat_history.store.database.writing import Writing, among, write
from cursor_chat_history.store.repositories.finding import Repository
from cursor_chat_history.store.repositories.recording import save_former_places
from cursor_chat_history.store.text.folders import after_moves, is_within

_FILE_COLUMNS: dict[type[Table], str] = {
    ConversationFile: "file_key",
    Touch: "file_key",
    MessageFolder: "file_key",
    Edit: "file_key",
    ObservationFile: "file_key",
    CommitClaim: "folder_key",
}
_MERGED_AT_ONCE = 1000


class _File(NamedTuple):
    key: int
    location: str
    path: str | None


class _Conversation(NamedTuple):
    key: int
    workspace_root: str | None
    repository_key: int | None


def set_aside(store: Database, repository: Repository) -> None:
    """Give a repository a name that no folder has, until it turns up. Another one has taken its folder."""
    suffix = f" (moved, #{repository.key})"
    with write(store) as writing:
        _move(writing, repository.key, repository.git_dir + suffix, repository.top + suffix)


def relocate(store: Database, repository_key: int, git_dir: str, top: str) -> None:
    with write(store) as writing:
        _move(writing, repository_key, git_dir, top)
        renaming = update(Conversation).values(project_name=posixpath.basename(top))
        writing.run(renaming.filter_by(repository_key=repository_key))


def _move(writing: Writing, repository_key: int, git_dir: str, top: str) -> None:
    old_top = writing.value(str, "SELECT top FROM repositories WHERE key = :key", key=repository_key) or top
    writing.change(tables.Repository, repository_key, git_dir=git_dir, top=top)
    if top == old_top:
        return
    files = writing.rows(
        _File,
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
    save_former_places(writing, repository_key, moved)
    _move_conversations(writing, repository_key, [file.key for file in files], moved)
    _move_files(writing, repository_key, top, files, moved)
    _move_exclusions(writing, old_top, top)
    query = "SELECT DISTINCT location FROM visits WHERE :is_inside"
    for location in writing.column(str, query, is_inside=under("location", old_top)):
        writing.run(
            _replacing(Visit).filter_by(location=location).values(location=after_moves(location, moved))
        )
    writing.run(update(tables.Commit).filter_by(repo_path=old_top).values(repo_path=top))
    writing.run(_replacing(StaleFolder).filter_by(checkout=old_top).values(checkout=top))


def _move_conversations(
    writing: Writing, repository_key: int, file_keys: Collection[int], moved: dict[str, str]
) -> None:
    conversations = writing.rows(
        _Conversation,
        """SELECT key, workspace_root, repository_key
        FROM conversations
        WHERE key IN (SELECT conversation_key FROM conversation_files WHERE file_key IN :files)""",
        files=file_keys,
    )
    places = writing.column(
        int,
        "SELECT key FROM former_places WHERE repository_key = :repository AND folder IN :folders",
        repository=repository_key,
        folders=list(moved),
    )
    for key, workspace, own_repository in conversations:
        uses = [{"conversation_key": key, "place_key": place} for place in places]
        writing.add_all(tables.FormerPlaceUser, uses, "IGNORE")
        new_workspace = workspace and after_moves(workspace, moved)
        if new_workspace == workspace or own_repository not in (None, repository_key):
            continue
        writing.change(Conversation, key, workspace_root=new_workspace, repository_key=repository_key)
        if own_repository is None:
            log_changes(writing, [Change(PLACEMENT, key)])


def _move_files(
    writing: Writing, repository_key: int, top: str, files: list[_File], moved: dict[str, str]
) -> None:
    twins: list[tuple[int, int]] = []
    for file in files:
        location = after_moves(file.location, moved)
        kept = writing.row(
            _File, "SELECT key, location, path FROM files WHERE location = :name", name=location
        )
        kept = kept or file
        if kept.key != file.key:
            twins.append((file.key, kept.key))
        writing.change(
            File,
            kept.key,
            location=location,
            name=posixpath.basename(location),
            repository_key=repository_key,
            checkout=top,
            path=location[len(top) + 1 :] if kept.path is None else kept.path,
            placed=True,
        )
    for start in range(0, len(twins), _MERGED_AT_ONCE):
        _merge_files(writing, dict(twins[start : start + _MERGED_AT_ONCE]))


def _merge_files(writing: Writing, twins: dict[int, int]) -> None:
    """Each key gives way to that of the row which already had its new name."""
    for table, name in _FILE_COLUMNS.items():
        column = getattr(table, name)
        writing.run(
            _replacing(table).where(column.in_(among(twins))).values({name: case(twins, value=column)})
        )
    writing.run(delete(File).where(col(File.key).in_(among(twins))))


def _move_exclusions(writing: Writing, old_top: str, top: str) -> None:
    """Only the repository's own leaves the old place. One of a folder above or inside it holds in both."""
    added = []
    for name in writing.column(str, "SELECT name FROM exclusions WHERE kind = 'project'"):
        if name == old_top:
            writing.run(_replacing(Exclusion).filter_by(name=name).values(name=top))
            writing.run(_replacing(KeptOut).filter_by(project=name).values(project=top))
        elif is_within(name, old_top):
            added.append(after_moves(name, {old_top: top}))
        elif is_within(old_top, name) and not is_within(top, name):
            added.append(top)
    writing.add_all(Exclusion, [{"kind": "project", "name": name} for name in added], "IGNORE")


def _replacing(table: type[Table]) -> Update:
    return update(table).prefix_with("OR REPLACE")
