"""Reading one chat of Cursor's editor with its subagents, whole or from a resume point.

Two corrections need the whole chat, and so are made here: edits whose lines the database has lost get them
from the chat's transcript, and hunks that the user rejected are taken out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import Struct

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.database import (
    REVIEWS_PREFIX,
    Profile,
    RowSummary,
    StateDatabase,
)
from cursor_chat_history.readers.agents.cursor.messages import USER_BUBBLE
from cursor_chat_history.readers.agents.cursor.threads import ComposerThread, block_statuses
from cursor_chat_history.readers.agents.cursor.transcripts import read_messages
from cursor_chat_history.readers.contract import LoadResult, ResumableLoader
from cursor_chat_history.readers.formats.edits import edit_from_texts
from cursor_chat_history.readers.formats.files import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.hunks import hunks_of
from cursor_chat_history.readers.formats.json_records import fit_json
from cursor_chat_history.readers.formats.resume import checksum, decode_point, encode_point
from cursor_chat_history.readers.formats.sqlite_files import read_only
from cursor_chat_history.readers.messages import with_subagents
from cursor_chat_history.store import Edit, Message, Transcript
from cursor_chat_history.store.hunks import DIVIDER, Hunk

LIVE_BUBBLES = 50
"""How many of a chat's last bubbles Cursor may still be rewriting. They are always read again."""

_SHORT_CHAT = 200
"""Up to this many bubbles, a chat is always read whole."""


class _ResumePoint(Struct):
    """Where the next reading of a long chat can begin: at a prompt well in the past."""

    place: int
    """The prompt's position in the chat's list of bubbles."""
    bubble: int
    """A checksum of the key of the prompt's row."""
    row_number: int
    rows_before: tuple[int, int]
    """The chat's rows below the prompt's, as `StateDatabase.rows_below` sums them up."""
    surroundings: int
    """A checksum of all that lies outside the bubbles, and bears on the messages before the prompt."""
    folder: int = 0
    """Which of its window's folders the chat belongs to."""
    messages_before: int = 0
    had_subagents: bool = False
    skipped: dict[str, int] = {}


class _EditAttempt(NamedTuple):
    """One call that edited a file, or tried to."""

    prompt: str
    """The prompt that opened its turn."""
    message: Message
    edit: Edit | None
    """The edit, or None if the call failed."""


@dataclass(frozen=True)
class ChatLoader(ResumableLoader):
    """Reads one chat with its subagents, whole or from a resume point."""

    profile: Profile
    composer_id: str
    subagents: Mapping[str, str]
    """The fingerprint of each subagent, by its id."""
    transcript_paths: Mapping[str, str]
    is_recent: bool
    rows: RowSummary
    """The summary of the rows of its bubbles, when it was listed."""

    def read_whole(self, report: Report) -> LoadResult:
        with read_only(self.profile.database) as connection:
            database = StateDatabase(connection)
            thread = ComposerThread(self.profile, database, self.composer_id)
            rejected = self._read_rejected_hunks(database)
            point = self._make_point(database, thread, rejected, earliest=1)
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
            return LoadResult(transcript if messages else None)
        point.folder = thread.folders.index(transcript.workspace or "")
        point.had_subagents = any(threads.values())
        return LoadResult(transcript, self._encode_point(point, thread, len(messages) - len(end), report))

    def read_from(self, resume_point: str, report: Report) -> LoadResult | None:
        point = decode_point(resume_point, _ResumePoint, self.composer_id)
        if point is None:
            return None
        with read_only(self.profile.database) as connection:
            database = StateDatabase(connection)
            thread = ComposerThread(self.profile, database, self.composer_id)
            rejected = self._read_rejected_hunks(database)
            if not self._is_still_valid(point, database, thread, rejected):
                return None
            later = self._make_point(database, thread, rejected, earliest=point.place + 1)
            report.skipped.update(point.skipped)
            transcript = thread.read(report, point.place)
            prompt = _prompt_at(thread, later, transcript.messages)
            first = _prompt_at(thread, point, transcript.messages)

        if (
            not transcript.messages
            or first is not transcript.messages[0]
            or self._needs_whole_chat(transcript)
        ):
            return None
        transcript.format = "modern"
        transcript.title = None
        transcript.workspace = thread.folders[point.folder]

        end = _messages_from(prompt, transcript.messages)
        if later and end:
            later.folder = point.folder
            later.had_subagents = point.had_subagents
            before = point.messages_before + len(transcript.messages) - len(end)
            resume_point = self._encode_point(later, thread, before, report)
        return LoadResult(transcript, resume_point, point.messages_before, point.had_subagents)

    def _needs_whole_chat(self, end: Transcript) -> bool:
        """Whether the end has lost edits, which can only be found by counting the whole chat's."""
        return self.composer_id in self.transcript_paths and _has_lost_edits(end.messages)

    def _read_rejected_hunks(self, database: StateDatabase) -> list[tuple[str, str]]:
        family = (self.composer_id, *self.subagents)
        reviews = [
            value for member in family for value in database.values_under(f"{REVIEWS_PREFIX}:{member}")
        ]
        return _rejected_hunks(fit_json(value, wire.Review) for value in reviews)

    def _make_point(
        self, database: StateDatabase, thread: ComposerThread, rejected: object, earliest: int
    ) -> _ResumePoint | None:
        """Make the next resume point, if the chat can have one.

        Call it before the bubbles are read, so that a change in between is noticed next time.
        """
        position = _settled_prompt_position(thread.listed, earliest)
        if position is None or not thread.folders or thread.composer.subagent_info.parent_composer_id:
            return None
        row_number = database.row_number(thread.key_at(position))
        return _ResumePoint(
            position,
            checksum(thread.key_at(position)),
            row_number,
            self._rows_below(database, row_number),
            self._surroundings(thread, rejected),
        )

    def _is_still_valid(
        self, point: _ResumePoint, database: StateDatabase, thread: ComposerThread, rejected: object
    ) -> bool:
        """Whether nothing that bears on the messages before the point has changed."""
        return (
            point.place < len(thread.listed)
            and point.bubble == checksum(thread.key_at(point.place))
            and point.surroundings == self._surroundings(thread, rejected)
            and point.rows_before == self._rows_below(database, point.row_number)
        )

    def _rows_below(self, database: StateDatabase, row_number: int) -> tuple[int, int]:
        return database.rows_below(row_number, f"bubbleId:{self.composer_id}", self.rows)

    def _surroundings(self, thread: ComposerThread, rejected: object) -> int:
        """A checksum of all that lies outside the bubbles, and bears on their messages."""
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

    def _encode_point(
        self, point: _ResumePoint, thread: ComposerThread, messages_before: int, report: Report
    ) -> str:
        """Complete a point with the counts of what lies before it, and encode it."""
        in_end = (part.skipped for position, part in thread.skipped_at.items() if position >= point.place)
        point.skipped = dict(report.skipped - sum(in_end, Counter()))
        point.messages_before = messages_before
        return encode_point(point, self.composer_id)


def _settled_prompt_position(listed: Sequence[wire.ListedBubble], earliest: int) -> int | None:
    """Find the last prompt before the live bubbles. None if the chat is quick to read whole."""
    if len(listed) <= _SHORT_CHAT:
        return None
    positions = range(len(listed) - LIVE_BUBBLES, earliest - 1, -1)
    return next((position for position in positions if listed[position].type == USER_BUBBLE), None)


def _prompt_at(
    thread: ComposerThread, point: _ResumePoint | None, messages: Sequence[Message]
) -> Message | None:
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


# Lost edits.


def _fill_lost_edits(chat: Transcript, transcript_path: str) -> None:
    """Take from the chat's transcript the lines of edits that the editor's database no longer has.

    The two share no ids, and it must be certain which edit is which. So a file's edits are paired in order,
    if both have equally many in the whole chat or in one turn.
    """
    if not _has_lost_edits(chat.messages):
        return
    try:
        written = _attempts_by_file(read_messages(transcript_path, chat.workspace, Report()))
    except (OSError, UnreadableSourceError):
        return  # the reader of transcripts opens the same file, and reports it
    for path, ours in _attempts_by_file(chat.messages).items():
        theirs = written.get(path, [])
        if len(ours) == len(theirs):
            _fill_in_pairs(ours, theirs)
            continue
        for prompt in {attempt.prompt for attempt in ours}:
            _fill_in_pairs(_in_turn(ours, prompt), _in_turn(theirs, prompt))


def _has_lost_edits(messages: Iterable[Message]) -> bool:
    return any(_is_lost(edit) for message in messages for edit in message.edits)


def _is_lost(edit: Edit) -> bool:
    return edit.action != "delete" and not (edit.added or edit.removed or edit.before or edit.after)


def _attempts_by_file(messages: Iterable[Message]) -> dict[str, list[_EditAttempt]]:
    """Group the edits by file. Failed calls are included, since a transcript cannot tell them apart."""
    attempts = defaultdict(list)
    prompt = ""
    for message in messages:
        if message.role in ("user", "notice") and not message.tool:
            prompt = message.text
        elif message.tool_kind == "edit" and not message.edits:
            attempts[message.text].append(_EditAttempt(prompt, message, None))
        for edit in message.edits:
            attempts[edit.path].append(_EditAttempt(prompt, message, edit))
    return attempts


def _in_turn(attempts: Iterable[_EditAttempt], prompt: str) -> list[_EditAttempt]:
    return [attempt for attempt in attempts if attempt.prompt == prompt]


def _fill_in_pairs(ours: Sequence[_EditAttempt], theirs: Sequence[_EditAttempt]) -> None:
    """Replace each of our lost edits with its counterpart, if both sides have equally many."""
    if len(ours) != len(theirs):
        return
    for our, their in zip(ours, theirs, strict=True):
        if our.edit and their.edit and _is_lost(our.edit) and their.edit.action != "delete":
            our.message.edits = [their.edit if edit is our.edit else edit for edit in our.message.edits]


# Rejected hunks.


def _rejected_hunks(reviews: Iterable[wire.Review]) -> list[tuple[str, str]]:
    """Give the old and the new text of each hunk that the user rejected when they reviewed a file."""
    rejected = dict.fromkeys(
        ("\n".join(hunk.removed_lines), "\n".join(hunk.added_lines))
        for review in reviews
        for hunk in review.fates
        if hunk.fate == "rejected"
    )
    return list(rejected)


def _drop_rejected_hunks(messages: Sequence[Message], rejected: Sequence[tuple[str, str]]) -> None:
    """Take the rejected hunks out of a chat's edits.

    A hunk's lines are removed from the one file whose edits have them all. If several do, none changes.
    """
    if not rejected:
        return
    edits_by_file = defaultdict(list)
    for message in messages:
        for edit in message.edits:
            edits_by_file[edit.path].append(edit)
    with_lines = [(message, list(map(replace, message.edits))) for message in messages if _has_lines(message)]

    for old, new in rejected:
        hunk = edit_from_texts("", old, new)
        matching_files = [edits for edits in edits_by_file.values() if _contain_hunk(edits, hunk)]
        if len(matching_files) == 1:
            _remove_hunk(matching_files[0], hunk)

    for message, attempted in with_lines:
        if not _has_lines(message):
            message.edits = ()
            message.attempted_edits = attempted
            message.failed = message.refused = True


def _has_lines(message: Message) -> bool:
    return any(line.strip() for edit in message.edits for line in (*edit.added, *edit.removed))


def _stripped_line_counts(lines: Iterable[str]) -> Counter[str]:
    """Count the lines without the space around them, since some of Cursor's diffs pad their lines."""
    return Counter(filter(None, map(str.strip, lines)))


def _contain_hunk(edits: Sequence[Edit], hunk: Edit) -> bool:
    """Whether the edits, taken together, add and remove all the lines that the hunk does."""
    added = _stripped_line_counts(line for edit in edits for line in edit.added)
    removed = _stripped_line_counts(line for edit in edits for line in edit.removed)
    return _stripped_line_counts(hunk.added) <= added and _stripped_line_counts(hunk.removed) <= removed


def _remove_hunk(edits: Sequence[Edit], hunk: Edit) -> None:
    """Remove a hunk's lines from the edits that made it, which may be several.

    Of two edits that each made all of it, the later was a new try.
    """
    makers = [edit for edit in edits if _contain_hunk([edit], hunk)][:1] or edits
    added = _stripped_line_counts(hunk.added)
    removed = _stripped_line_counts(hunk.removed)
    for edit in makers:
        edit.hunks = hunks_of(_without_changes(edit.hunks, added.copy(), removed.copy()))
        edit.added = _without_lines(added, edit.added)
        edit.removed = _without_lines(removed, edit.removed)


def _without_lines(unwanted: Counter[str], lines: Iterable[str]) -> list[str]:
    """The lines that are left when each of `unwanted` has cancelled one."""
    kept = []
    for line in lines:
        if unwanted[line.strip()]:
            unwanted[line.strip()] -= 1
        else:
            kept.append(line)
    return kept


def _without_changes(hunks: Iterable[Hunk], added: Counter[str], removed: Counter[str]) -> Iterator[str]:
    """Give the lines of a diff in which these lines are not added or removed after all."""
    unwanted = {"+": added, "-": removed, " ": Counter[str]()}
    for hunk in hunks:
        yield DIVIDER
        kept = []
        for line in hunk:
            mark, text = line[0], line[1:]
            if not unwanted[mark][text.strip()]:
                kept.append(line)
                continue
            unwanted[mark][text.strip()] -= 1
            if mark == "-":
                kept.append(f" {text}")
        # Blank lines went with the rest of a hunk that was rejected.
        if kept == list(hunk) or any(line[0] != " " and line[1:].strip() for line in kept):
            yield from kept
