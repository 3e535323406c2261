"""Listing the chats of Cursor's editor: all projects are in one database, which may be tens of gigabytes."""

# MERGED readers.agents.cursor.editor: Listing the chats of Cursor's editor: all projects are in one database, which may be tens of gigabytes.
# MERGED readers.agents.cursor.editor_chats: Reading one chat of Cursor's editor with its subagents, whole or from a resume point.

import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec

from cursor_chat_history.readers.agents.cursor.database import _Bookmark
from cursor_chat_history.readers.agents.cursor.database import RowSummary
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.files import Report
from cursor_chat_history.readers.contract import Listing
from cursor_chat_history.readers.formats.resume import decode_point
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.agents.cursor.database import StateDatabase
from cursor_chat_history.readers.formats.resume import checksum
from cursor_chat_history.readers.agents.cursor.database import Profile
from cursor_chat_history.readers.formats.sqlite_files import each_database
from cursor_chat_history.readers.formats.resume import encode_point
from cursor_chat_history.readers.agents.cursor.database import _bookmark_at_end
from cursor_chat_history.readers.agents.cursor.database import _chats_in_use
from cursor_chat_history.readers.agents.cursor.transcripts import files_by_chat
from cursor_chat_history.readers.locations import transcript_files
from cursor_chat_history.readers.messages import descendants
from cursor_chat_history.readers.formats.files import fingerprint
from cursor_chat_history.readers.agents.cursor.database import folders_of_window_with
from cursor_chat_history.readers.formats.json_records import fit_or_skip
from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.database import _RECENT_MS
from cursor_chat_history.readers.agents.cursor.threads import LIVE_BUBBLES
from cursor_chat_history.readers.formats.editor_windows import uri_paths
from cursor_chat_history.readers.agents.cursor.database import REVIEWS_PREFIX
from cursor_chat_history.readers.formats.files import UnreadableSourceError
from cursor_chat_history.readers.contract import ResumableLoader
from cursor_chat_history.readers.contract import Reading
from cursor_chat_history.readers.formats.sqlite_files import read_only
from cursor_chat_history.readers.agents.cursor.threads import ComposerThread
from cursor_chat_history.readers.agents.cursor.threads import _fill_lost_edits
from cursor_chat_history.readers.messages import with_subagents
from cursor_chat_history.readers.agents.cursor.messages import _drop_rejected_hunks
from cursor_chat_history.readers.agents.cursor.threads import _ResumePoint
from cursor_chat_history.store import Transcript
from cursor_chat_history.readers.agents.cursor.threads import _has_lost_edits
from cursor_chat_history.readers.agents.cursor.messages import _rejected_hunks
from cursor_chat_history.readers.formats.json_records import fit_json
from cursor_chat_history.readers.agents.cursor.threads import _settled_prompt_position
from cursor_chat_history.readers.agents.cursor.threads import block_statuses
from cursor_chat_history.store import Message

# Cursor updates a running turn's bubbles in place, which moves no row number, so the last ones are hashed.
_HASHED_WHEN_OLD = 2


class _Bookmarks(msgspec.Struct):
    by_database: dict[int, _Bookmark] = {}
    """By a checksum of each one's path."""


class _ListedChat(NamedTuple):
    fingerprint: str
    rows: RowSummary
    updated_ms: float
    is_recent: bool
    folders: list[str]


def listing(files: Sequence[SourceFile], bookmark: str | None, report: Report) -> Listing:
    earlier = decode_point(bookmark or "", _Bookmarks, "") or _Bookmarks()
    later = _Bookmarks()
    are_whole = []

    def jobs_in(path: Path, connection: sqlite3.Connection) -> list[Job]:
        database = StateDatabase(connection)
        if not _has_chats(database):
            return []
        name = checksum(str(path))
        chats = _ChatScan(database, report)
        are_whole.append(chats.look(earlier.by_database.get(name)))
        later.by_database[name] = chats.bookmark
        return list(chats.jobs(Profile(path)))

    jobs = list(each_database(files, jobs_in, report))
    return Listing(jobs, all(are_whole), encode_point(later, ""))


class _ChatScan:
    """Those of one database that have been looked at."""

    def __init__(self, database: StateDatabase, report: Report) -> None:
        self._database = database
        self._report = report
        self._found: dict[str, _ListedChat] = {}
        self.bookmark = _bookmark_at_end(database)

    def look(self, earlier: _Bookmark | None) -> bool:
        """Look at those that may have changed, and tell whether that was all of them."""
        in_use = _chats_in_use(self._database, earlier) if earlier else None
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
        transcripts = files_by_chat(transcript_files(Report()))  # their own reader reports any trouble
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
        is_recent = updated > time.time() * 1000 - _RECENT_MS
        if is_recent:
            self.bookmark.in_use[composer_id] = updated
        rows = self._database.rows_in(f"bubbleId:{composer_id}")
        hashed_count = LIVE_BUBBLES if is_recent else _HASHED_WHEN_OLD
        state = self._fingerprint(composer_id, composer, outline, rows, hashed_count)
        folders = uri_paths([outline.workspace_identifier.uri])
        self._found[composer_id] = _ListedChat(state, rows, updated, is_recent, folders)

    def _fingerprint(
        self, composer_id: str, composer: bytes, outline: wire.Outline, rows: RowSummary, hashed_count: int
    ) -> str:
        """Tell whether a chat has changed, without reading all of its bubbles."""
        database = self._database
        parts = database.last_values(f"bubbleId:{composer_id}", rows, hashed_count)
        if outline.header_log:
            parts += database.values_under(f"composerConvHeaders:{composer_id}")
        whole = crc32(composer)
        for part in parts:
            whole = crc32(part, whole)
        reviews = database.rows_in(f"{REVIEWS_PREFIX}:{composer_id}")
        return f"{rows.how_many}:{rows.sum_of_numbers}:{reviews.sum_of_numbers}:{whole:x}"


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


@dataclass(frozen=True)
class ChatLoader(ResumableLoader):
    profile: Profile
    composer_id: str
    subagents: Mapping[str, str]
    """Each one's id and fingerprint."""
    transcript_paths: Mapping[str, str]
    is_recent: bool
    rows: RowSummary
    """Its bubbles', when it was listed."""

    def read_whole(self, report: Report) -> Reading:
        with read_only(self.profile.database) as connection:
            database = StateDatabase(connection)
            thread = ComposerThread(self.profile, database, self.composer_id)
            rejected = self._rejected(database)
            point = self._point_in(database, thread, rejected, earliest=1)
            transcript = thread.read(report)
            subagents = [
                ComposerThread(self.profile, database, child, transcript.workspace).read(report)
                for child in self.subagents
            ]
            prompt = _prompt_at(thread, point, transcript.messages)

        for chat in (transcript, *subagents):
            if chat.conversation_id in self.transcript_paths:
                _fill_lost_edits(chat, self.transcript_paths[chat.conversation_id])
        threads = {chat.conversation_id: chat.messages for chat in subagents}
        messages = transcript.messages = with_subagents(transcript.messages, threads)
        transcript.format = "modern"

        end = _messages_from(prompt, messages)
        lines_in_end = _line_count(end)
        _drop_rejected_hunks(messages, rejected)
        # The end alone could not tell which of its lines were rejected, or where a subagent's messages go.
        stands_alone = _line_count(end) == lines_in_end and not any(message.subagent for message in end)
        if not (point and end and stands_alone):
            return Reading(transcript if messages else None)
        point.folder = thread.folders.index(transcript.workspace or "")
        point.had_subagents = any(threads.values())
        return Reading(transcript, self._encoded(point, thread, len(messages) - len(end), report))

    def read_from(self, resume_point: str, report: Report) -> Reading | None:
        point = decode_point(resume_point, _ResumePoint, self.composer_id)
        if point is None:
            return None
        with read_only(self.profile.database) as connection:
            database = StateDatabase(connection)
            thread = ComposerThread(self.profile, database, self.composer_id)
            rejected = self._rejected(database)
            if not self._still_holds(point, database, thread, rejected):
                return None
            later = self._point_in(database, thread, rejected, earliest=point.place + 1)
            report.skipped.update(point.skipped)
            transcript = thread.read(report, point.place)
            prompt = _prompt_at(thread, later, transcript.messages)
            first = _prompt_at(thread, point, transcript.messages)

        if not transcript.messages or first is not transcript.messages[0] or self._needs_the_rest(transcript):
            return None
        transcript.format = "modern"
        transcript.title = None
        transcript.workspace = thread.folders[point.folder]

        end = _messages_from(prompt, transcript.messages)
        if later and end:
            later.folder = point.folder
            later.had_subagents = point.had_subagents
            before = point.messages_before + len(transcript.messages) - len(end)
            resume_point = self._encoded(later, thread, before, report)
        return Reading(transcript, resume_point, point.messages_before, point.had_subagents)

    def _needs_the_rest(self, end: Transcript) -> bool:
        """Lost edits are found by counting the whole chat's."""
        return self.composer_id in self.transcript_paths and _has_lost_edits(end.messages)

    def _rejected(self, database: StateDatabase) -> list[tuple[str, str]]:
        family = (self.composer_id, *self.subagents)
        reviews = [value for member in family for value in database.values_under(f"{REVIEWS_PREFIX}:{member}")]
        return _rejected_hunks(fit_json(value, wire.Review) for value in reviews)

    def _point_in(self, database: StateDatabase, thread: ComposerThread, rejected: object, earliest: int) -> _ResumePoint | None:
        """Make it before the bubbles are read, so that a change in between is noticed next time."""
        place = _settled_prompt_position(thread.listed, earliest)
        if place is None or not thread.folders or thread.composer.subagent_info.parent_composer_id:
            return None
        row_number = database.row_number(thread.key_at(place))
        return _ResumePoint(
            place,
            checksum(thread.key_at(place)),
            row_number,
            self._rows_below(database, row_number),
            self._surroundings(thread, rejected),
        )

    def _still_holds(self, point: _ResumePoint, database: StateDatabase, thread: ComposerThread, rejected: object) -> bool:
        return (
            point.place < len(thread.listed)
            and point.bubble == checksum(thread.key_at(point.place))
            and point.surroundings == self._surroundings(thread, rejected)
            and point.rows_before == self._rows_below(database, point.row_number)
        )

    def _rows_below(self, database: StateDatabase, row_number: int) -> tuple[int, int]:
        return database.rows_below(row_number, f"bubbleId:{self.composer_id}", self.rows)

    def _surroundings(self, thread: ComposerThread, rejected: object) -> int:
        composer = thread.composer
        parts = (
            thread.folders,
            thread.title,
            composer.context,
            composer.all_attached_file_code_chunks_uris,
            sorted(block for block, status in block_statuses(composer).items() if status == "rejected"),
            rejected,
            self.subagents,
            self.is_recent,  # so it is read whole once more, for anything that was rewritten far back
        )
        return checksum(repr(parts))

    def _encoded(self, point: _ResumePoint, thread: ComposerThread, messages_before: int, report: Report) -> str:
        in_end = (own.skipped for place, own in thread.skipped_at.items() if place >= point.place)
        point.skipped = dict(report.skipped - sum(in_end, Counter()))
        point.messages_before = messages_before
        return encode_point(point, self.composer_id)


def _prompt_at(thread: ComposerThread, point: _ResumePoint | None, messages: Sequence[Message]) -> Message | None:
    """Find the point's prompt by its time. The store does so too, so no other prompt may have that time."""
    time = thread.time_at(point.place) if point else None
    if time is None:
        return None
    found = [message for message in messages if message.time == time and message.role in ("user", "notice")]
    return found[0] if len(found) == 1 and not found[0].tool else None


def _messages_from(prompt: Message | None, messages: Sequence[Message]) -> Sequence[Message]:
    if prompt is None:
        return ()
    return messages[next(index for index, message in enumerate(messages) if message is prompt) :]


def _line_count(messages: Sequence[Message]) -> int:
    return sum(len(edit.added) + len(edit.removed) for message in messages for edit in message.edits)
