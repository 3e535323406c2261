"""What the user has dropped from a push or retracted.

A copy is kept in a file beside the store. It outlives a store that is damaged, deleted or replaced by an
older one, so none of those publishes anything again.
"""

from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading, columns_of, read
from cursor_chat_history.store.disk.atomic_files import OWNER_ONLY, replace_file


class SharingChoice(NamedTuple):
    """Its fields are those of the table `withheld`."""

    name: str
    conversation_id: str | None
    is_withheld: bool
    chosen_at: int


def withheld_names(store: Database) -> set[str]:
    return {choice.name for choice in sharing_choices(store) if choice.is_withheld}


def sharing_choices(store: Database) -> list[SharingChoice]:
    with read(store) as reading:
        return list(standing_choices(reading, store.path).values())


def standing_choices(reading: Reading, store: Path) -> dict[str, SharingChoice]:
    """Give the latest choice for each name, from the table or from the copy."""
    stored = reading.rows(SharingChoice, f"SELECT {columns_of(SharingChoice, 'withheld')} FROM withheld")
    in_order = sorted([*_read_copy(store), *stored], key=lambda choice: choice.chosen_at)
    return {choice.name: choice for choice in in_order}


def write_copy(store: Path, choices: list[SharingChoice]) -> None:
    replace_file(_copy_path(store), TypeAdapter(list[SharingChoice]).dump_json(choices), OWNER_ONLY)


def _read_copy(store: Path) -> list[SharingChoice]:
    try:
        content = _copy_path(store).read_bytes()
        return TypeAdapter(list[SharingChoice]).validate_json(content)
    except (FileNotFoundError, ValidationError):
        return []


def _copy_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.withheld.json")
