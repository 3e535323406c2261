"""Noticing that a workspace has gone. Only then can it be taken for a checkout of some repository.

The keys of the workspaces that were last seen on disk are kept in a file beside the store. Questions look
at them too, so this loads no writer.
"""

import json
import os
from pathlib import Path

from cursor_chat_history.store.paths import OWNER_ONLY, replace_file
from cursor_chat_history.store.sqlite import Database, read


def vanished_workspaces(store: Database) -> list[int]:
    """Give the file keys of the workspaces that have gone since `remember_workspaces` saw them."""
    with read(store) as transaction:
        query = "SELECT key, location FROM files WHERE key IN :keys"
        folders = transaction.mapping(int, str, query, keys=_last_seen(store))
    return [key for key, folder in folders.items() if not os.path.isdir(folder)]


def remember_workspaces(store: Database) -> None:
    """Note which workspaces are on disk now. A worktree is left out, since it has its repository."""
    with read(store) as transaction:
        folders = transaction.mapping(
            int,
            str,
            """SELECT files.key, location
            FROM files
            LEFT JOIN repositories ON repositories.key = repository_key
            WHERE location IN (SELECT workspace_root FROM conversations) AND checkout IS top""",
        )
    present = sorted(key for key, folder in folders.items() if os.path.isdir(folder))
    if present != _last_seen(store):
        replace_file(_list_path(store), json.dumps(present).encode(), OWNER_ONLY)


def _last_seen(store: Database) -> list[int]:
    try:
        return list(map(int, json.loads(_list_path(store).read_bytes())))
    except (OSError, ValueError, TypeError):
        return []


def _list_path(store: Database) -> Path:
    return store.path.with_name(f"{store.path.name}.workspaces.json")
