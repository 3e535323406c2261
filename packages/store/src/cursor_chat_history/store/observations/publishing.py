"""Keeping track of what is published. A folder stays listed as stale until its file has been written."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy.dialects.sqlite import insert
from sqlmodel import col, delete, func

from cursor_chat_history.store.changes.log import Advance
from cursor_chat_history.store.changes.recording import save_advance
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables import observations as tables
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.observations.folders import (
    OBSERVED_FILES,
    FileInCheckout,
    Folder,
    Need,
    PublishingSettings,
)
from cursor_chat_history.store.observations.observation import observation_digest
from cursor_chat_history.store.text.words import counted

_Stale = tables.StaleFolder


class _Published(NamedTuple):
    local_time: str
    title: str


class _FileCounts(NamedTuple):
    files: int
    modified: int


def save_publishing_settings(store: Database, settings: PublishingSettings) -> None:
    with write(store) as writing:
        writing.add_all(tables.PublishingSettings, [settings._asdict()], "REPLACE")


def mark_stale(store: Database, needs: Iterable[tuple[Folder, Need]], advance: Advance) -> None:
    with write(store) as writing:
        _mark_stale(writing, needs)
        save_advance(writing, advance)


def mark_fresh(store: Database, met: Mapping[Folder, Need]) -> None:
    """Note that these needs have been met. A greater one that has come since still stands."""
    with write(store) as writing:
        for folder, need in met.items():
            writing.run(delete(_Stale).filter_by(**_columns(folder)).where(col(_Stale.need) <= int(need)))


def retire(writing: Writing, observation_keys: Collection[int]) -> None:
    """Have these observations withdrawn from every checkout that we know, now and if they come back."""
    query = "SELECT local_time, title FROM observations WHERE key IN :keys"
    published = writing.rows(_Published, query, keys=observation_keys)
    digests = [{"digest": observation_digest(row.local_time, row.title)} for row in published]
    writing.add_all(tables.RetiredObservation, digests, "IGNORE")
    files = writing.rows(
        FileInCheckout,
        f"""SELECT DISTINCT files.repository_key, checkouts.checkout, path
        FROM {OBSERVED_FILES}
        JOIN (SELECT repository_key, checkout FROM files UNION SELECT key, top FROM repositories) AS checkouts
            ON checkouts.repository_key = files.repository_key
        WHERE observations.key IN :keys""",
        keys=observation_keys,
    )
    _mark_stale(writing, ((file.folder, Need.WITHDRAW) for file in files))


def withhold_title(writing: Writing, key: int, old_title: str) -> None:
    """Replace an observation's title by one that only counts the files."""
    counts = writing.only(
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
        retire(writing, [key])
        writing.change(tables.Observation, key, title=title)


def _mark_stale(writing: Writing, needs: Iterable[tuple[Folder, Need]]) -> None:
    rows = [{**_columns(folder), "need": int(need)} for folder, need in set(needs)]
    if rows:
        adding = insert(_Stale)
        writing.run(
            adding.on_conflict_do_update(set_={"need": func.max(_Stale.need, adding.excluded.need)}), rows
        )


def _columns(folder: Folder) -> dict[str, object]:
    return {"repository_key": folder.repository_key, "checkout": folder.checkout, "folder": folder.path}
