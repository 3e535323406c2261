"""Listing the chats of Cursor's editor: all projects are in one database, which may be tens of gigabytes.

A bookmark lets the next scan be incremental. A new message is a new row, and SQLite numbers a new row above
all the others. But Cursor also rewrites rows in place, and the numbers of deleted rows at the top are used
again. So the chats that were in use lately are always scanned, and new rows are counted from one that is
still there. What this misses, such as the renaming of an old chat, is found by the next full scan.
"""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.database import (
    REVIEWS_PREFIX,
    Profile,
    RowSummary,
    StateDatabase,
    folders_of_window_with,
)
from cursor_chat_history.readers.agents.cursor.editor import LIVE_BUBBLES, ChatLoader
from cursor_chat_history.readers.agents.cursor.transcripts import files_by_chat
from cursor_chat_history.readers.contract import Job, Listing
from cursor_chat_history.readers.formats.editor_windows import uri_paths
from cursor_chat_history.readers.formats.files import Report, SourceFile, UnreadableSourceError, fingerprint
from cursor_chat_history.readers.formats.json_records import fit_or_skip
from cursor_chat_history.readers.formats.resume import checksum, decode_point, encode_point
from cursor_chat_history.readers.formats.sqlite_files import each_database
from cursor_chat_history.readers.locations import cursor_transcript_files
from cursor_chat_history.readers.messages import descendants

_RECENT_MS = 86_400_000
# Cursor updates a running turn's bubbles in place, which moves no row number, so the last ones are hashed.
_HASHED_WHEN_OLD = 2

_FEW_CHATS = 200
"""Up to this many chats, a full scan takes no time."""
_ANCHORS = 200
"""How many of the last rows a bookmark remembers. New rows are counted from one that is still there."""
_ROWS_IN_USE = 10
_MAX_NEW_ROWS = 20_000
_CHAT_ROWS = ("bubbleId", "composerData", "composerConvHeaders", REVIEWS_PREFIX)


class _Bookmark(Struct):
    """The state of one database when its listing began, from which the next scan can be incremental."""

    anchors: list[tuple[int, int]]
    """Its last rows, the newest first: each one's number, and a checksum of its key."""
    chat_count: int = 0
    in_use: dict[str, float] = {}
    """When each recent chat was last seen to change."""
    parents: dict[str, str] = {}
    """For each subagent, the chat that started it."""


class _Bookmarks(Struct):
    by_database: dict[int, _Bookmark] = {}
    """The bookmark of each database, by a checksum of its path."""


class _ListedChat(NamedTuple):
    """What a scan learns of one chat, without reading its messages."""

    fingerprint: str
    rows: RowSummary
    updated_ms: float
    is_recent: bool
    folders: list[str]


def jobs(files: Sequence[SourceFile], report: Report) -> Sequence[Job]:
    """Make a job for every chat, by a full scan."""
    return listing(files, None, report).jobs


def listing(files: Sequence[SourceFile], bookmark: str | None, report: Report) -> Listing:
    """List a job for each chat, or with a usable bookmark only for those that may have changed since."""
    earlier = decode_point(bookmark or "", _Bookmarks, "") or _Bookmarks()
    later = _Bookmarks()
    were_full_scans = []

    def jobs_in(path: Path, connection: sqlite3.Connection) -> list[Job]:
        database = StateDatabase(connection)
        if not _has_chats(database):
            return []
        name = checksum(str(path))
        scan = _ChatScan(database, report)
        were_full_scans.append(scan.run(earlier.by_database.get(name)))
        later.by_database[name] = scan.bookmark
        return list(scan.jobs(Profile(path)))

    jobs = list(each_database(files, jobs_in, report))
    return Listing(jobs, all(were_full_scans), encode_point(later, ""))


def _has_chats(database: StateDatabase) -> bool:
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


class _ChatScan:
    """One scan of a database's chats, which makes their jobs and the next bookmark."""

    def __init__(self, database: StateDatabase, report: Report) -> None:
        self._database = database
        self._report = report
        self._found: dict[str, _ListedChat] = {}
        self.bookmark = _bookmark_at_end(database)

    def run(self, earlier: _Bookmark | None) -> bool:
        """Scan the chats that may have changed, and return whether it was a full scan."""
        in_use = _chats_in_use(self._database, earlier) if earlier else None
        if earlier is None or in_use is None:
            self._add_composers(self._database.rows_under("composerData"))
            self.bookmark.chat_count = len(self._found)
            return True

        self.bookmark.chat_count = earlier.chat_count
        self.bookmark.in_use = in_use
        self.bookmark.parents = earlier.parents
        seen: set[str] = set()
        wanted = set(in_use)
        while wanted:
            self._add_composers(
                (chat, self._database.value(f"composerData:{chat}")) for chat in sorted(wanted)
            )
            seen |= wanted
            wanted = self._parents_and_subagents(seen) - seen
        return False

    def jobs(self, profile: Profile) -> Iterator[Job]:
        """Make a job for each scanned chat that is no other's subagent."""
        transcripts = files_by_chat(cursor_transcript_files(Report()))  # their own reader reports any trouble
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

    def _parents_and_subagents(self, chats: Collection[str]) -> set[str]:
        """Find the relatives of these chats. A chat is read with its subagents, whichever has changed."""
        pairs = (pair for pair in self.bookmark.parents.items() if pair[0] in chats or pair[1] in chats)
        return {member for pair in pairs for member in pair}

    def _add_composers(self, composers: Iterable[tuple[str, bytes | None]]) -> None:
        for composer_id, value in composers:
            outline = fit_or_skip(value, wire.Outline, self._report) if value else None  # or it was deleted
            if value and outline:
                self._add_chat(composer_id, value, outline)

    def _add_chat(self, composer_id: str, composer: bytes, outline: wire.Outline) -> None:
        for child in (*outline.subagent_composer_ids, *outline.sub_composer_ids):
            self.bookmark.parents[child] = composer_id
        if outline.subagent_info.parent_composer_id:
            self.bookmark.parents[composer_id] = outline.subagent_info.parent_composer_id

        updated = outline.last_updated_at if isinstance(outline.last_updated_at, int | float) else 0
        is_recent = updated > time.time() * 1000 - _RECENT_MS
        if is_recent:
            self.bookmark.in_use[composer_id] = updated
        rows = self._database.summarize_rows(f"bubbleId:{composer_id}")
        hashed_count = LIVE_BUBBLES if is_recent else _HASHED_WHEN_OLD
        state = self._fingerprint(composer_id, composer, outline, rows, hashed_count)
        folders = uri_paths([outline.workspace_identifier.uri])
        self._found[composer_id] = _ListedChat(state, rows, updated, is_recent, folders)

    def _fingerprint(
        self, composer_id: str, composer: bytes, outline: wire.Outline, rows: RowSummary, hashed_count: int
    ) -> str:
        """Make a chat's fingerprint, without reading all of its bubbles."""
        database = self._database
        parts = database.last_values(f"bubbleId:{composer_id}", rows, hashed_count)
        if outline.header_log:
            parts += database.values_under(f"composerConvHeaders:{composer_id}")
        combined = crc32(composer)
        for part in parts:
            combined = crc32(part, combined)
        reviews = database.summarize_rows(f"{REVIEWS_PREFIX}:{composer_id}")
        return f"{rows.how_many}:{rows.sum_of_numbers}:{reviews.sum_of_numbers}:{combined:x}"


def _bookmark_at_end(database: StateDatabase) -> _Bookmark:
    """Start a bookmark from the database's last rows."""
    last = database.last_keys(_ANCHORS)
    anchors = [(number, checksum(key)) for number, key in last]
    # A chat's own time stands still during a turn, so the last rows tell best which one is going on.
    return _Bookmark(anchors, in_use=_in_use_now(key for _, key in last[:_ROWS_IN_USE]))


def _chats_in_use(database: StateDatabase, bookmark: _Bookmark) -> dict[str, float] | None:
    """Give the chats that have new rows or are recent, each with its time. None if a full scan is needed."""
    if bookmark.chat_count <= _FEW_CHATS:
        return None
    surviving = (number for number, key in bookmark.anchors if checksum(database.key_at(number)) == key)
    anchor = next(surviving, None)
    if anchor is None:
        return None
    keys = database.keys_after(anchor, _MAX_NEW_ROWS)
    if len(keys) == _MAX_NEW_ROWS:
        return None

    day_ago = time.time() * 1000 - _RECENT_MS
    recent = {chat: changed for chat, changed in bookmark.in_use.items() if changed > day_ago}
    return recent | _in_use_now(keys)


def _in_use_now(keys: Iterable[str]) -> dict[str, float]:
    """The chats that these keys belong to, each with the present time."""
    parts = (key.partition(":") for key in keys)
    chats = (rest.partition(":")[0] for kind, _, rest in parts if kind in _CHAT_ROWS)
    return dict.fromkeys(chats, time.time() * 1000)
