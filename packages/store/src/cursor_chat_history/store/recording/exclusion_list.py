"""A copy of what is kept out, in a file beside the store.

It outlives a store that is damaged or replaced by an older one, so neither brings anything back.
"""

import json
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.atomic_files import OWNER_ONLY, replace_file
from cursor_chat_history.store.database import Transaction

Kind: TypeAlias = Literal["conversation", "project"]


class Entry(NamedTuple):
    kind: Kind
    name: str
    because_of: str = ""
    """The excluded project, for a conversation that is kept out on its account."""


def list_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.kept-out.json")


def entries_in_store(transaction: Transaction) -> set[Entry]:
    rows = transaction.rows(
        """SELECT kind, name, '' FROM exclusions
        UNION ALL SELECT 'conversation', conversation_id, project FROM kept_out"""
    )
    return {Entry(*row) for row in rows}


def read_list(store: Path) -> set[Entry] | None:
    """None if there is no list that can be read."""
    try:
        return {Entry(*entry) for entry in json.loads(list_path(store).read_bytes())}
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write_list(store: Path, entries: set[Entry]) -> None:
    if entries != read_list(store):
        replace_file(list_path(store), json.dumps(sorted(entries)).encode(), OWNER_ONLY)
