"""Reading one chat of Cursor's editor with its subagents, whole or from a resume point."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.composers import block_statuses
from cursor_chat_history.readers.agents.cursor.database import REVIEWS, Database, Rows
from cursor_chat_history.readers.agents.cursor.lost_edits import fill_lost_edits, has_lost_edits
from cursor_chat_history.readers.agents.cursor.profiles import Profile
from cursor_chat_history.readers.agents.cursor.rejected_hunks import drop_rejected_hunks, rejected_hunks
from cursor_chat_history.readers.agents.cursor.resuming import Point, settled_prompt
from cursor_chat_history.readers.agents.cursor.threads import Thread
from cursor_chat_history.readers.contract import Reading, ResumableLoader
from cursor_chat_history.readers.formats.fitting import fit_json
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.resume_points import checksum, decode_point, encode_point
from cursor_chat_history.readers.formats.sqlite_files import read_only
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.store import Message, Transcript


@dataclass(frozen=True)
class ChatLoader(ResumableLoader):
    profile: Profile
    composer_id: str
    subagents: Mapping[str, str]
    """Each one's id and fingerprint."""
    transcript_paths: Mapping[str, str]
    is_recent: bool
    rows: Rows
    """Its bubbles', when it was listed."""

    def read_whole(self, report: Report) -> Reading:
        with read_only(self.profile.database) as connection:
            database = Database(connection)
            thread = Thread(self.profile, database, self.composer_id)
            rejected = self._rejected(database)
            point = self._point_in(database, thread, rejected, earliest=1)
            transcript = thread.read(report)
            subagents = [
                Thread(self.profile, database, child, transcript.workspace).read(report)
                for child in self.subagents
            ]
            prompt = _prompt_at(thread, point, transcript.messages)

        for chat in (transcript, *subagents):
            if chat.conversation_id in self.transcript_paths:
                fill_lost_edits(chat, self.transcript_paths[chat.conversation_id])
        threads = {chat.conversation_id: chat.messages for chat in subagents}
        messages = transcript.messages = with_subagents(transcript.messages, threads)
        transcript.format = "modern"

        end = _from(prompt, messages)
        lines_in_end = _line_count(end)
        drop_rejected_hunks(messages, rejected)
        # The end alone could not tell which of its lines were rejected, or where a subagent's messages go.
        stands_alone = _line_count(end) == lines_in_end and not any(message.subagent for message in end)
        if not (point and end and stands_alone):
            return Reading(transcript if messages else None)
        point.folder = thread.folders.index(transcript.workspace or "")
        point.had_subagents = any(threads.values())
        return Reading(transcript, self._encoded(point, thread, len(messages) - len(end), report))

    def read_from(self, resume_point: str, report: Report) -> Reading | None:
        point = decode_point(resume_point, Point, self.composer_id)
        if point is None:
            return None
        with read_only(self.profile.database) as connection:
            database = Database(connection)
            thread = Thread(self.profile, database, self.composer_id)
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

        end = _from(prompt, transcript.messages)
        if later and end:
            later.folder = point.folder
            later.had_subagents = point.had_subagents
            before = point.messages_before + len(transcript.messages) - len(end)
            resume_point = self._encoded(later, thread, before, report)
        return Reading(transcript, resume_point, point.messages_before, point.had_subagents)

    def _needs_the_rest(self, end: Transcript) -> bool:
        """Lost edits are found by counting the whole chat's."""
        return self.composer_id in self.transcript_paths and has_lost_edits(end.messages)

    def _rejected(self, database: Database) -> list[tuple[str, str]]:
        family = (self.composer_id, *self.subagents)
        reviews = [value for member in family for value in database.values_under(f"{REVIEWS}:{member}")]
        return rejected_hunks(fit_json(value, wire.Review) for value in reviews)

    def _point_in(self, database: Database, thread: Thread, rejected: object, earliest: int) -> Point | None:
        """Make it before the bubbles are read, so that a change in between is noticed next time."""
        place = settled_prompt(thread.listed, earliest)
        if place is None or not thread.folders or thread.composer.subagent_info.parent_composer_id:
            return None
        row_number = database.row_number(thread.key_at(place))
        return Point(
            place,
            checksum(thread.key_at(place)),
            row_number,
            self._rows_below(database, row_number),
            self._surroundings(thread, rejected),
        )

    def _still_holds(self, point: Point, database: Database, thread: Thread, rejected: object) -> bool:
        return (
            point.place < len(thread.listed)
            and point.bubble == checksum(thread.key_at(point.place))
            and point.surroundings == self._surroundings(thread, rejected)
            and point.rows_before == self._rows_below(database, point.row_number)
        )

    def _rows_below(self, database: Database, row_number: int) -> tuple[int, int]:
        return database.rows_below(row_number, f"bubbleId:{self.composer_id}", self.rows)

    def _surroundings(self, thread: Thread, rejected: object) -> int:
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

    def _encoded(self, point: Point, thread: Thread, messages_before: int, report: Report) -> str:
        in_end = (own.skipped for place, own in thread.skipped_at.items() if place >= point.place)
        point.skipped = dict(report.skipped - sum(in_end, Counter()))
        point.messages_before = messages_before
        return encode_point(point, self.composer_id)


def _prompt_at(thread: Thread, point: Point | None, messages: Sequence[Message]) -> Message | None:
    """Find the point's prompt by its time. The store does so too, so no other prompt may have that time."""
    time = thread.time_at(point.place) if point else None
    if time is None:
        return None
    found = [message for message in messages if message.time == time and message.role in ("user", "notice")]
    return found[0] if len(found) == 1 and not found[0].tool else None


def _from(prompt: Message | None, messages: Sequence[Message]) -> Sequence[Message]:
    if prompt is None:
        return ()
    return messages[next(index for index, message in enumerate(messages) if message is prompt) :]


def _line_count(messages: Sequence[Message]) -> int:
    return sum(len(edit.added) + len(edit.removed) for message in messages for edit in message.edits)
