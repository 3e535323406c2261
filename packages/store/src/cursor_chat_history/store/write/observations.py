"""Keeping track of what is published. A folder stays listed as stale until its file has been written."""

# MERGED store.observations.publishing: Keeping track of what is published. A folder stays listed as stale until its file has been written.
# MERGED store.observations.observation (part): An observation is one line on what a turn did, with the files that it did it to.
# MERGED store.observations.folders (part): Observations by folder, for a program that publishes them there.

import html
import posixpath
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy.dialects.sqlite import insert
from sqlmodel import col, delete, func

from cursor_chat_history.store import schema
from cursor_chat_history.store.change_log import Advance
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.words import counted
from cursor_chat_history.store.write.change_log import save_advance
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_Stale = schema.StaleFolder

OBSERVED_FILES = """observations
    CROSS JOIN observation_files ON observation_key = observations.key
    CROSS JOIN files ON files.key = file_key"""


class _Published(NamedTuple):
    local_time: str
    title: str


class _FileCounts(NamedTuple):
    files: int
    modified: int


class PublishingSettings(NamedTuple):
    repository_key: int
    enabled: bool | None
    """None until the user has said either way."""
    file_name: str
    excludes: list[str]
    since: int
    """When publishing began here."""
    whole_history: bool
    """Edits from before then are published too."""


def save_publishing_settings(store: Database, settings: PublishingSettings) -> None:
    with write(store) as transaction:
        transaction.add_all(schema.PublishingSettings, [settings._asdict()], "REPLACE")


class Folder(NamedTuple):
    repository_key: int
    checkout: str
    path: str
    """Relative to the checkout."""


class TimelineUpdate(IntEnum):
    """What a folder's publication is waiting for. Each includes those before it."""

    WITHDRAW = 0
    """Take out what was forgotten or undone, even where publishing is off."""
    UPDATE = 1
    CREATE = 2


def mark_stale(store: Database, needs: Iterable[tuple[Folder, TimelineUpdate]], advance: Advance) -> None:
    with write(store) as transaction:
        _mark_stale(transaction, needs)
        save_advance(transaction, advance)


def mark_fresh(store: Database, met: Mapping[Folder, TimelineUpdate]) -> None:
    """Note that these needs have been met. A greater one that has come since still stands."""
    with write(store) as transaction:
        for folder, need in met.items():
            transaction.run(delete(_Stale).filter_by(**_columns(folder)).where(col(_Stale.need) <= int(need)))


def retire(transaction: WriteTransaction, observation_keys: Collection[int]) -> None:
    """Have these observations withdrawn from every checkout that we know, now and if they come back."""
    query = "SELECT local_time, title FROM observations WHERE key IN :keys"
    published = transaction.rows(_Published, query, keys=observation_keys)
    digests = [{"digest": observation_digest(row.local_time, row.title)} for row in published]
    transaction.add_all(schema.RetiredObservation, digests, "IGNORE")
    files = transaction.rows(
        FileInCheckout,
        f"""SELECT DISTINCT files.repository_key, checkouts.checkout, path
        FROM {OBSERVED_FILES}
        JOIN (SELECT repository_key, checkout FROM files UNION SELECT key, top FROM repositories) AS checkouts
            ON checkouts.repository_key = files.repository_key
        WHERE observations.key IN :keys""",
        keys=observation_keys,
    )
    _mark_stale(transaction, ((file.folder, TimelineUpdate.WITHDRAW) for file in files))


def withhold_title(transaction: WriteTransaction, key: int, old_title: str) -> None:
    """Replace an observation's title by one that only counts the files."""
    counts = transaction.only(
        _FileCounts,
        """SELECT count(*) AS files, count(*) FILTER (WHERE modified) AS modified
        FROM observation_files
        WHERE observation_key = :key""",
        key=key,
    )
    title = f"Read {counted(counts.files, 'file')}"
    if counts.modified:
        title = f"Updated {counted(counts.modified, 'file')}"
    if title != old_title:
        retire(transaction, [key])
        transaction.change(schema.Observation, key, title=title)


def _mark_stale(transaction: WriteTransaction, needs: Iterable[tuple[Folder, TimelineUpdate]]) -> None:
    rows = [{**_columns(folder), "need": int(need)} for folder, need in set(needs)]
    if rows:
        adding = insert(_Stale)
        transaction.run(
            adding.on_conflict_do_update(set_={"need": func.max(_Stale.need, adding.excluded.need)}), rows
        )


def _columns(folder: Folder) -> dict[str, object]:
    return {"repository_key": folder.repository_key, "checkout": folder.checkout, "folder": folder.path}


def observation_digest(local_time: str, title: str) -> str:
    """Make what an observation is known by outside the store. Tidying its title leaves it alone."""
    characters = html.unescape(title)
    letters = "".join(character for character in characters if character.isalnum() and character <= "\uffff")
    return sha256(f"{local_time} {letters}".encode()).hexdigest()[:16]


class FileInCheckout(NamedTuple):
    repository_key: int
    checkout: str
    path: str

    @property
    def folder(self) -> Folder:
        return Folder(self.repository_key, self.checkout, posixpath.dirname(self.path))
