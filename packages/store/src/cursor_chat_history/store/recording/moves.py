"""A repository that is no longer where it was. Everything that names its files follows it."""

import json
import posixpath
from collections.abc import Collection, Iterable
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.queries.sql import under
from cursor_chat_history.store.recording.files import after_moves, is_within
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.tables import Repository

_FILE_COLUMNS = {
    "conversation_files": "file_key",
    "touches": "file_key",
    "edits": "file_key",
    "observation_files": "file_key",
    "commit_claims": "folder_key",
}


class FormerPlace(NamedTuple):
    key: int
    folder: str
    left_at: int
    git_dir: str
    top: str
    """Where the repository is now."""


def former_places(transaction: Transaction) -> list[FormerPlace]:
    """The earliest first."""
    rows = transaction.rows(
        """SELECT former_places.key, folder, left_at, git_dir, top FROM former_places
        CROSS JOIN repositories ON repositories.key = repository_key
        WHERE folder != top ORDER BY left_at, former_places.key"""
    )
    return [FormerPlace(*row) for row in rows]


def moved_folders(transaction: Transaction) -> dict[str, str]:
    """Each former place, with where its latest repository is now."""
    return {place.folder: place.top for place in former_places(transaction)}


def places_used_by(transaction: Transaction, conversation_id: str) -> set[int]:
    query = """SELECT place_key FROM former_place_users
        CROSS JOIN conversations ON conversations.key = conversation_key WHERE conversation_id = ?"""
    return set(transaction.column(query, (conversation_id,)))


def add_former_places(transaction: Transaction, repository_key: int, folders: Iterable[str]) -> None:
    transaction.run_many(
        """INSERT INTO former_places (repository_key, folder, left_at) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET left_at = excluded.left_at""",
        [(repository_key, folder, to_ms(now())) for folder in folders],
    )


def remember_checkouts(transaction: Transaction, project: str) -> None:
    """Before an excluded project's files are forgotten, note the worktrees that they were in."""
    for repository_key, checkout in transaction.rows(
        f"""SELECT DISTINCT repository_key, checkout FROM files
        CROSS JOIN repositories ON repositories.key = repository_key
        WHERE {under("top")} AND checkout != top""",
        [project] * 3,
    ):
        add_former_places(transaction, repository_key, [checkout])


def set_aside(transaction: Transaction, repository: Repository) -> None:
    """Another repository has its folder. Until it turns up, it goes by a name that no folder has."""
    suffix = f" (moved, #{repository.key})"
    _move(transaction, repository, repository.git_dir + suffix, repository.top + suffix)


def relocate(transaction: Transaction, repository: Repository, git_dir: str, top: str) -> None:
    _move(transaction, repository, git_dir, top)
    query = "UPDATE conversations SET project_name = ? WHERE repository_key = ?"
    transaction.run(query, (posixpath.basename(top), repository.key))


def _move(transaction: Transaction, repository: Repository, git_dir: str, top: str) -> None:
    old_top = repository.top
    repository.git_dir = git_dir
    repository.top = top
    transaction.add(repository)
    if top == old_top:
        return
    files = transaction.rows(
        f"""SELECT key, location, path FROM files
        WHERE (repository_key = ? AND checkout = ?) OR (repository_key IS NULL AND {under("location")})""",
        (repository.key, *[old_top] * 4),
    )
    # A folder that was reached through a link has more than one name.
    moved = {old_top: top}
    for _, location, path in files:
        if path is not None and (not path or location.endswith(f"/{path}")):
            moved[location.removesuffix(path).rstrip("/")] = top
    add_former_places(transaction, repository.key, moved)
    _move_conversations(transaction, repository.key, [key for key, *_ in files], moved)
    _move_files(transaction, repository, {key: after_moves(location, moved) for key, location, _ in files})
    _move_exclusions(transaction, old_top, top)
    transaction.run(
        f"UPDATE OR REPLACE visits SET location = ? || substr(location, ?) WHERE {under('location')}",
        (top, len(old_top) + 1, *[old_top] * 3),
    )
    transaction.run("UPDATE commits SET repo_path = ? WHERE repo_path = ?", (top, old_top))
    transaction.run("UPDATE OR REPLACE timeline_backlog SET checkout = ? WHERE checkout = ?", (top, old_top))


def _move_conversations(
    transaction: Transaction, repository_key: int, file_keys: Collection[int], moved: dict[str, str]
) -> None:
    for key, workspace, own_repository in transaction.rows(
        f"""SELECT key, workspace_root, repository_key FROM conversations
        WHERE key IN (SELECT conversation_key FROM conversation_files WHERE file_key {AMONG})""",
        (listed(file_keys),),
    ):
        transaction.run(
            f"""INSERT OR IGNORE INTO former_place_users (conversation_key, place_key)
            SELECT ?, key FROM former_places WHERE repository_key = ? AND folder {AMONG}""",
            (key, repository_key, listed(moved)),
        )
        if (
            workspace
            and own_repository in (None, repository_key)
            and after_moves(workspace, moved) != workspace
        ):
            transaction.run(
                """UPDATE conversations SET workspace_root = ?, repository_key = ?,
                    unlinked_since = iif(repository_key IS NULL, created_at, unlinked_since)
                WHERE key = ?""",
                (after_moves(workspace, moved), repository_key, key),
            )


def _move_files(transaction: Transaction, repository: Repository, locations: dict[int, str]) -> None:
    twins = {}
    for key, location in locations.items():
        twin = transaction.value("SELECT key FROM files WHERE location = ? AND key != ?", (location, key))
        if twin:
            twins[key] = twin
        transaction.run(
            """UPDATE files SET location = ?, name = ?, repository_key = ?, checkout = ?, placed = 1,
                path = coalesce(path, ?)
            WHERE key = ?""",
            (
                *(location, posixpath.basename(location), repository.key, repository.top),
                *(location[len(repository.top) + 1 :], twin or key),
            ),
        )
    if twins:
        _merge_files(transaction, twins)


def _merge_files(transaction: Transaction, twins: dict[int, int]) -> None:
    """Each key gives way to that of the row which already had its new name."""
    merged = listed(twins)
    for table, column in _FILE_COLUMNS.items():
        transaction.run(
            f"""UPDATE OR REPLACE {table} SET {column} = json_extract(?, '$."' || {column} || '"')
            WHERE {column} {AMONG}""",
            (json.dumps(twins), merged),
        )
    transaction.run(f"DELETE FROM files WHERE key {AMONG}", (merged,))


def _move_exclusions(transaction: Transaction, old_top: str, top: str) -> None:
    """Only the repository's own leaves the old place. One of a folder above or inside it holds in both."""
    for name in transaction.column("SELECT name FROM exclusions WHERE kind = 'project'"):
        if name == old_top:
            transaction.run("UPDATE OR REPLACE exclusions SET name = ? WHERE name = ?", (top, name))
            transaction.run("UPDATE OR REPLACE kept_out SET project = ? WHERE project = ?", (top, name))
        elif is_within(name, old_top):
            _exclude(transaction, after_moves(name, {old_top: top}))
        elif is_within(old_top, name) and not is_within(top, name):
            _exclude(transaction, top)


def _exclude(transaction: Transaction, folder: str) -> None:
    transaction.run("INSERT OR IGNORE INTO exclusions (kind, name) VALUES ('project', ?)", (folder,))
