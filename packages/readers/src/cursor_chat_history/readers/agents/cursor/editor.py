"""Listing the chats of Cursor's editor: all projects are in one database, which may be tens of gigabytes."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

from cursor_chat_history.readers.agents.cursor import places, wire
from cursor_chat_history.readers.agents.cursor.database import REVIEWS, Database
from cursor_chat_history.readers.agents.cursor.editor_chats import load_chat
from cursor_chat_history.readers.agents.cursor.profiles import Profile
from cursor_chat_history.readers.agents.cursor.transcripts import files_by_chat
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit_or_skip
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.sqlite_files import each_database
from cursor_chat_history.readers.transcripts.subagents import descendants

_RECENT_MS = 86_400_000
# Cursor updates a running turn's bubbles in place, which moves no row number, so the last ones are hashed.
_HASHED_WHEN_RECENT = 50
_HASHED_OTHERWISE = 2


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    return each_database(files, partial(_jobs_in, report=report), report)


def _jobs_in(path: Path, connection: sqlite3.Connection, report: Report) -> Iterator[Job]:
    database = Database(connection)
    if not _has_chats(database):
        return
    fingerprints: dict[str, str] = {}
    parents: dict[str, str] = {}
    for composer_id, value in database.rows_under("composerData"):
        if not value:
            continue  # a deleted chat
        outline = fit_or_skip(value, wire.Outline, report)
        if outline is None:
            continue
        fingerprints[composer_id] = _fingerprint(database, composer_id, value, outline)
        for child in (*outline.subagent_composer_ids, *outline.sub_composer_ids):
            parents[child] = composer_id
        if outline.subagent_info.parent_composer_id:
            parents[composer_id] = outline.subagent_info.parent_composer_id

    profile = Profile(path)
    transcripts = files_by_chat(places.transcript_files(Report()))  # their own reader reports any trouble
    for composer_id, subagent_ids in descendants(fingerprints, parents).items():
        family = (composer_id, *subagent_ids)
        written = {member: transcripts[member] for member in family if member in transcripts}
        states = [*(fingerprints[member] for member in family), fingerprint(written.values())]
        paths = {member: file.path for member, file in written.items()}
        load = partial(load_chat, profile, composer_id, subagent_ids, paths)
        yield Job(composer_id, " ".join(states), f"{path} ({composer_id})", load)


def _has_chats(database: Database) -> bool:
    """Whether there are chats to list. A layout that we do not know raises, and so never passes for empty."""
    if "cursorDiskKV" not in database.tables:
        if database.tables and "ItemTable" not in database.tables:
            raise UnreadableSourceError("unknown layout: it has no cursorDiskKV table")
        return False
    if database.row_numbers("composerData"):
        return True
    if database.row_numbers("bubbleId"):
        raise UnreadableSourceError("unknown layout: it has messages but no composerData rows")
    return False


def _fingerprint(database: Database, composer_id: str, composer: bytes, outline: wire.Outline) -> str:
    """Tell whether a chat has changed, without reading all of its bubbles."""
    rows = database.row_numbers(f"bubbleId:{composer_id}")
    updated = outline.last_updated_at
    is_recent = isinstance(updated, int | float) and updated > time.time() * 1000 - _RECENT_MS
    hashed_count = _HASHED_WHEN_RECENT if is_recent else _HASHED_OTHERWISE
    parts = database.values_at(rows[-hashed_count:])
    if outline.header_log:
        parts += database.values_under(f"composerConvHeaders:{composer_id}")
    checksum = crc32(composer)
    for part in parts:
        checksum = crc32(part, checksum)
    reviews = database.row_numbers(f"{REVIEWS}:{composer_id}")
    return f"{len(rows)}:{sum(rows)}:{sum(reviews)}:{checksum:x}"
