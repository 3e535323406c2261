"""Keeping track of which folders' timelines must be written again, and of withdrawn observations.

An observation is one line on what a turn did, with the files that it did it to. A folder stays listed as
stale until its timeline has been written.
"""

import html
import posixpath
from collections.abc import Collection, Iterable
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple

from cursor_chat_history.store.words import counted
from cursor_chat_history.store.write.transaction import WriteTransaction

OBSERVED_FILES = """observations
    CROSS JOIN observation_files ON observation_key = observations.key
    CROSS JOIN files ON files.key = file_key"""

EVERY_FOLDER = "/"
"""In place of a stale folder's path, it has the whole checkout searched for withdrawn rows."""


class TimelineFolder(NamedTuple):
    """A folder of one checkout, which may have a timeline."""

    repository_key: int
    checkout: str
    path: str
    """Relative to the checkout."""


class FileInCheckout(NamedTuple):
    repository_key: int
    checkout: str
    path: str

    @property
    def folder(self) -> TimelineFolder:
        return TimelineFolder(self.repository_key, self.checkout, posixpath.dirname(self.path))


class TimelineUpdate(IntEnum):
    """What a folder's publication is waiting for. Each includes those before it."""

    WITHDRAW = 0
    """Take out what was forgotten or undone, even where timelines are off."""
    UPDATE = 1
    CREATE = 2


class PublishedTitle(NamedTuple):
    local_time: str
    title: str


def retire(transaction: WriteTransaction, observation_keys: Collection[int]) -> None:
    """Have these observations withdrawn from every checkout that we know, now and if they come back."""
    query = "SELECT local_time, title FROM observations WHERE key IN :keys"
    published = transaction.rows(PublishedTitle, query, keys=observation_keys)
    digests = [{"digest": observation_digest(row.local_time, row.title)} for row in published]
    transaction.add_all("retired_observations", digests, "IGNORE")
    files = transaction.rows(
        FileInCheckout,
        f"""SELECT DISTINCT files.repository_key, checkouts.checkout, path
        FROM {OBSERVED_FILES}
        JOIN (SELECT repository_key, checkout FROM files UNION SELECT key, top FROM repositories) AS checkouts
            ON checkouts.repository_key = files.repository_key
        WHERE observations.key IN :keys""",
        keys=observation_keys,
    )
    folders = {file.folder for file in files}
    # A timeline is moved and copied with its folder.
    folders |= {folder._replace(path=EVERY_FOLDER) for folder in folders}
    save_stale_folders(transaction, ((folder, TimelineUpdate.WITHDRAW) for folder in folders))


def detach_edits(transaction: WriteTransaction, observation_keys: Collection[int]) -> None:
    """Take these observations off their edits, before they are deleted."""
    transaction.run(
        "UPDATE edits SET observation_key = NULL WHERE observation_key IN :keys", keys=list(observation_keys)
    )


def withhold_title(transaction: WriteTransaction, key: int, old_title: str) -> None:
    """Replace an observation's title by one that only counts the files."""
    query = "SELECT modified FROM observation_files WHERE observation_key = :key"
    is_modified = transaction.column(int, query, key=key)
    title = f"Read {counted(len(is_modified), 'file')}"
    if any(is_modified):
        title = f"Updated {counted(sum(is_modified), 'file')}"
    if title != old_title:
        retire(transaction, [key])
        transaction.change("observations", key, title=title)


def observation_digest(local_time: str, title: str) -> str:
    """Make what an observation is known by outside the store. Tidying its title does not change this."""
    characters = html.unescape(title)
    letters = "".join(character for character in characters if character.isalnum() and character <= "\uffff")
    return sha256(f"{local_time} {letters}".encode()).hexdigest()[:16]


def save_stale_folders(
    transaction: WriteTransaction, needs: Iterable[tuple[TimelineFolder, TimelineUpdate]]
) -> None:
    """Note what these folders wait for, unless they already wait for more."""
    rows = [{**folder_columns(folder), "need": int(need)} for folder, need in set(needs)]
    transaction.add_or_update("stale_folders", rows, "need = max(need, excluded.need)")


def folder_columns(folder: TimelineFolder) -> dict[str, object]:
    return {"repository_key": folder.repository_key, "checkout": folder.checkout, "folder": folder.path}
