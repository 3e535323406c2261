"""A copy of what is kept out, in a file beside the store.

It outlives a store that is damaged or replaced by an older one, so neither brings anything back.
"""

import json
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.disk.atomic_files import OWNER_ONLY, replace_file

ExclusionKind: TypeAlias = Literal["conversation", "project"]


class Entry(NamedTuple):
    kind: ExclusionKind
    name: str
    because_of: str = ""
    """The excluded project, for a conversation that is kept out on its account."""


def entries_in_store(reading: Reading) -> set[Entry]:
    rows = reading.rows(
        Entry,
        """SELECT kind, name, '' AS because_of FROM exclusions
        UNION ALL
        SELECT 'conversation', conversation_id, project FROM kept_out""",
    )
    return set(rows)


def read_list(store: Path) -> set[Entry] | None:
    """Read the list. None if there is none that can be read."""
    try:
        return {Entry(*entry) for entry in json.loads(_list_path(store).read_bytes())}
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write_list(store: Path, entries: set[Entry]) -> None:
    if entries != read_list(store):
        replace_file(_list_path(store), json.dumps(sorted(entries)).encode(), OWNER_ONLY)


def _list_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.kept-out.json")
