"""Listing the chats of Cursor's editor: all projects are in one database, which may be tens of gigabytes."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec

from cursor_chat_history.readers.agents.cursor import places, wire
from cursor_chat_history.readers.agents.cursor.bookmarks import (
    RECENT_MS,
    Bookmark,
    bookmark_at_end,
    chats_in_use,
)
from cursor_chat_history.readers.agents.cursor.database import REVIEWS, Database, Rows
from cursor_chat_history.readers.agents.cursor.editor_chats import ChatLoader
from cursor_chat_history.readers.agents.cursor.profiles import Profile, folders_of_window_with
from cursor_chat_history.readers.agents.cursor.resuming import LIVE_BUBBLES
from cursor_chat_history.readers.agents.cursor.transcripts import files_by_chat
from cursor_chat_history.readers.contract import Job, Listing
from cursor_chat_history.readers.formats.editor_windows import uri_paths
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit_or_skip
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.resume_points import checksum, decode_point, encode_point
from cursor_chat_history.readers.formats.sqlite_files import each_database
from cursor_chat_history.readers.transcripts.subagents import descendants

# Cursor updates a running turn's bubbles in place, which moves no row number, so the last ones are hashed.
_HASHED_WHEN_OLD = 2


class _Bookmarks(msgspec.Struct):
    by_database: dict[int, Bookmark] = {}
    """By a checksum of each one's path."""


class _Chat(NamedTuple):
    fingerprint: str
    rows: Rows
    updated_ms: float
    is_recent: bool
    folders: list[str]


def listing(files: Sequence[SourceFile], bookmark: str | None, report: Report) -> Listing:
    earlier = decode_point(bookmark or "", _Bookmarks, "") or _Bookmarks()
    later = _Bookmarks()
    are_whole = []

    def jobs_in(path: Path, connection: sqlite3.Connection) -> list[Job]:
        database = Database(connection)
        if not _has_chats(database):
            return []
        name = checksum(str(path))
        chats = _Chats(database, report)
        are_whole.append(chats.look(earlier.by_database.get(name)))
        later.by_database[name] = chats.bookmark
        return list(chats.jobs(Profile(path)))

    jobs = list(each_database(files, jobs_in, report))
    return Listing(jobs, all(are_whole), encode_point(later, ""))


class _Chats:
    """Those of one database that have been looked at."""

    def __init__(self, database: Database, report: Report) -> None:
        self._database = database
        self._report = report
        self._found: dict[str, _Chat] = {}
        self.bookmark = bookmark_at_end(database)

    def look(self, earlier: Bookmark | None) -> bool:
        """Look at those that may have changed, and tell whether that was all of them."""
        in_use = chats_in_use(self._database, earlier) if earlier else None
        if earlier is None or in_use is None:
            self._look_at(self._database.rows_under("composerData"))
            self.bookmark.chat_count = len(self._found)
            return True

        self.bookmark.chat_count = earlier.chat_count
        self.bookmark.in_use = in_use
        self.bookmark.parents = earlier.parents
        seen: set[str] = set()
        wanted = set(in_use)
        while wanted:
            self._look_at((chat, self._database.value(f"composerData:{chat}")) for chat in sorted(wanted))
            seen |= wanted
            wanted = self._next_of_kin(seen) - seen
        return False

    def jobs(self, profile: Profile) -> Iterator[Job]:
        transcripts = files_by_chat(places.transcript_files(Report()))  # their own reader reports any trouble
        for composer_id, subagent_ids in descendants(self._found, self.bookmark.parents).items():
            chat = self._found[composer_id]
            family = (composer_id, *sorted(subagent_ids))
            written = {member: transcripts[member] for member in family if member in transcripts}
            states = {member: self._found[member].fingerprint for member in family}
            paths = {member: file.path for member, file in written.items()}
            subagents = {member: states[member] for member in family[1:]}
            yield Job(
                composer_id,
                " ".join([*states.values(), fingerprint(written.values())]),
                f"{profile.database} ({composer_id})",
                ChatLoader(profile, composer_id, subagents, paths, chat.is_recent, chat.rows),
                chat.updated_ms,
                " ".join(chat.folders or folders_of_window_with(profile, composer_id)),
            )

    def _next_of_kin(self, chats: Collection[str]) -> set[str]:
        """A chat is read together with its subagents, whichever of them has changed."""
        pairs = (pair for pair in self.bookmark.parents.items() if pair[0] in chats or pair[1] in chats)
        return {member for pair in pairs for member in pair}

    def _look_at(self, composers: Iterable[tuple[str, bytes | None]]) -> None:
        for composer_id, value in composers:
            outline = fit_or_skip(value, wire.Outline, self._report) if value else None  # or it was deleted
            if value and outline:
                self._note(composer_id, value, outline)

    def _note(self, composer_id: str, composer: bytes, outline: wire.Outline) -> None:
        for child in (*outline.subagent_composer_ids, *outline.sub_composer_ids):
            self.bookmark.parents[child] = composer_id
        if outline.subagent_info.parent_composer_id:
            self.bookmark.parents[composer_id] = outline.subagent_info.parent_composer_id

        updated = outline.last_updated_at if isinstance(outline.last_updated_at, int | float) else 0
        is_recent = updated > time.time() * 1000 - RECENT_MS
        if is_recent:
            self.bookmark.in_use[composer_id] = updated
        rows = self._database.rows_in(f"bubbleId:{composer_id}")
        hashed_count = LIVE_BUBBLES if is_recent else _HASHED_WHEN_OLD
        state = self._fingerprint(composer_id, composer, outline, rows, hashed_count)
        folders = uri_paths([outline.workspace_identifier.uri])
        self._found[composer_id] = _Chat(state, rows, updated, is_recent, folders)

    def _fingerprint(
        self, composer_id: str, composer: bytes, outline: wire.Outline, rows: Rows, hashed_count: int
    ) -> str:
        """Tell whether a chat has changed, without reading all of its bubbles."""
        database = self._database
        parts = database.last_values(f"bubbleId:{composer_id}", rows, hashed_count)
        if outline.header_log:
            parts += database.values_under(f"composerConvHeaders:{composer_id}")
        whole = crc32(composer)
        for part in parts:
            whole = crc32(part, whole)
        reviews = database.rows_in(f"{REVIEWS}:{composer_id}")
        return f"{rows.how_many}:{rows.sum_of_numbers}:{reviews.sum_of_numbers}:{whole:x}"


def _has_chats(database: Database) -> bool:
    """Whether there are chats to list. A layout that we do not know raises, and so never passes for empty."""
    if "cursorDiskKV" not in database.tables:
        if database.tables and "ItemTable" not in database.tables:
            raise UnreadableSourceError("unknown layout: it has no cursorDiskKV table")
        return False
    if database.has_rows("composerData"):
        return True
    if database.has_rows("bubbleId"):
        raise UnreadableSourceError("unknown layout: it has messages but no composerData rows")
    return False
