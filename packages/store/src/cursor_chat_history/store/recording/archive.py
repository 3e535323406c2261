"""Adding what a transcript has to what we hold. Nothing is taken away, and no message's number changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha1
from typing import NamedTuple

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.recording import contents, messages
from cursor_chat_history.store.recording.contents import Content
from cursor_chat_history.store.recording.echoes import Echoes
from cursor_chat_history.store.recording.files import FileKeys
from cursor_chat_history.store.recording.matching import Matcher, Outline, places_for_new, replaced_by_rewind
from cursor_chat_history.store.recording.messages import NewRows, Slot
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, message_id, message_range, number_of
from cursor_chat_history.store.transcript import Message, Transcript

_ROWS_AT_ONCE = 2000
_CREATION_SLACK_MS = 2000


@dataclass(slots=True)
class Change:
    first_new_number: int | None = None
    since: int | None = None
    """The earliest time among the messages that came or changed."""

    def note(self, time: int) -> None:
        self.since = time if self.since is None else min(self.since, time)


class Reading(NamedTuple):
    """How this reading of a conversation stands to the last."""

    is_same_source: bool = True
    copies_afresh: bool = False


class Archiver:
    """Writes one transcript's messages."""

    def __init__(
        self, transaction: Transaction, key: int, transcript: Transcript, files: FileKeys, echoes: Echoes
    ) -> None:
        self._transaction = transaction
        self._key = key
        self._transcript = transcript
        self._files = files
        self._echoes = echoes
        self._times = _message_times(transcript)
        self._undated = not transcript.created_at and not any(m.time for m in transcript.messages)
        self._incoming = [_outline(*timed) for timed in zip(transcript.messages, self._times, strict=True)]
        self._slots, self._held = self._read_held()
        self._change = Change()

    def write(self, reading: Reading) -> Change:
        matches = self._matches(reading)
        for index, match in enumerate(matches):
            if match is not None:
                self._bring_up_to_date(index, match, reading)
        places = places_for_new(self._held, self._incoming, matches)
        self._add_new(places)
        self._follow_rewinds(matches, reading, went_on=bool(places))
        return self._change

    def _read_held(self) -> tuple[list[Slot], list[Outline]]:
        slots, outlines = [], []
        for id_, position, digest, role, kind, subagent, time, inferred, undone in self._transaction.run(
            """SELECT id, position, digest, role, tool_kind, subagent, time, time_inferred, undone
            FROM messages WHERE position BETWEEN ? AND ? ORDER BY position""",
            message_range(self._key),
        ):
            slots.append(Slot(id_, position, time, self._undated))
            outlines.append(Outline(digest, role, kind, subagent, None if inferred else time, bool(undone)))
        return slots, outlines

    def _matches(self, reading: Reading) -> Sequence[int | None]:
        held, incoming = self._held, self._incoming
        pairs = zip(held, incoming, strict=False)
        if len(held) <= len(incoming) and all(ours.digest == theirs.digest for ours, theirs in pairs):
            return [*range(len(held)), *[None] * (len(incoming) - len(held))]  # it has only grown

        @cache
        def held_text(index: int) -> str:
            query = "SELECT text FROM messages WHERE id = ?"
            return str(self._transaction.value(query, (self._slots[index].id,)))

        @cache
        def incoming_text(index: int) -> str:
            message = self._transcript.messages[index]
            return contents.stored_text(message.role, message.tool_kind, message.text)

        # Two sources' clocks differ, and one that rewrites its records may rewrite their times.
        trusts_times = reading.is_same_source and not self._transcript.drops_undone
        return Matcher(held, incoming, held_text, incoming_text, trusts_times=trusts_times).matches()

    def _content(self, index: int, time: int) -> Content:
        message = self._transcript.messages[index]
        content = contents.content_of(message, self._files)
        if content.output:
            content.output = self._echoes.without_forgotten(content.text, content.output)
        if message.commits:
            folder = message.cwd or self._transcript.workspace
            folder_key = self._files[folder] if folder else None
            content.claims = contents.claims_of(message, folder_key, time, undated=self._undated)
        return content

    def _bring_up_to_date(self, index: int, match: int, reading: Reading) -> None:
        ours, theirs, slot = self._held[match], self._incoming[index], self._slots[match]
        is_same = ours.digest == theirs.digest
        if is_same and not reading.copies_afresh:
            return
        if ours.time is None and theirs.time is not None:  # a richer source knows what we had to infer
            slot = slot._replace(time=theirs.time)
            query = "UPDATE messages SET time = ?, time_inferred = 0 WHERE id = ?"
            self._transaction.run(query, (slot.time, slot.id))
        held = messages.held_content(self._transaction, slot.id)
        incoming = self._content(index, slot.time)
        content = incoming if is_same else contents.merged(held, incoming)
        if not content.says_the_same(held) or slot != self._slots[match]:
            messages.rewrite_message(self._transaction, slot, content)
            self._change.note(min(slot.time, self._slots[match].time))
        if not is_same and content.says_the_same(incoming):
            self._transaction.run("UPDATE messages SET digest = ? WHERE id = ?", (theirs.digest, slot.id))

    def _add_new(self, places: dict[int, list[int]]) -> None:
        if not places:
            return
        number = max((number_of(slot.id) for slot in self._slots), default=0)
        if number + sum(map(len, places.values())) > LAST_NUMBER:
            raise InvalidInputError(f"A conversation can hold at most {LAST_NUMBER:,} messages.")
        self._change.first_new_number = number + 1
        first_moved = min(places)
        position = self._slots[first_moved - 1].position if first_moved else message_id(self._key, 0)
        rows = NewRows()
        moved = []
        for place in range(first_moved, len(self._slots) + 1):
            for index in places.get(place, ()):
                number += 1
                position += 1
                slot = Slot(message_id(self._key, number), position, self._times[index], self._undated)
                content = self._content(index, slot.time)
                rows.add_message(
                    slot, self._transcript.messages[index], self._incoming[index].digest, content
                )
                if number % _ROWS_AT_ONCE == 0:
                    rows.insert(self._transaction)
            if place < len(self._slots):
                position += 1
                moved.append((position, self._slots[place].id))
        rows.insert(self._transaction)
        self._transaction.run_many("UPDATE messages SET position = ? WHERE id = ?", moved)
        self._change.note(min(self._times[index] for run in places.values() for index in run))

    def _follow_rewinds(self, matches: Sequence[int | None], reading: Reading, *, went_on: bool) -> None:
        marks = {
            match: self._incoming[index].undone for index, match in enumerate(matches) if match is not None
        }
        undone = {match for match, is_undone in marks.items() if is_undone}
        # An older copy of a history does not know of later rewinds, until the user goes on from it.
        restored = marks.keys() - undone if went_on and reading.is_same_source else set()
        absence_tells = (
            self._transcript.drops_undone and reading.is_same_source and not self._transcript.has_gaps
        )
        if absence_tells and (marks or self._is_the_same_record()):
            undone.update(replaced_by_rewind(self._held, self._incoming, matches))
        changed = False
        for chosen, is_undone in ((undone, True), (restored, False)):
            own = (index for index in chosen if not self._held[index].subagent)
            ids = [self._slots[index].id for index in own if self._held[index].undone != is_undone]
            if ids:
                messages.set_undone(self._transaction, ids, is_undone)
                changed = True
        has_undone = changed or any(message.undone for message in (*self._held, *self._incoming))
        if has_undone:
            self._undo_subagents()

    def _is_the_same_record(self) -> bool:
        """With nothing in common, either the first prompt was taken back or the history began again."""
        created_at = self._transcript.created_at
        if created_at is None or not self._slots:
            return False
        return to_ms(created_at) <= self._slots[0].time + _CREATION_SLACK_MS

    def _undo_subagents(self) -> None:
        """A subagent's file stays when its turn is taken back. It goes with the message before it."""
        is_turn_undone = False
        fates: dict[str, bool] = {}
        wrong: dict[bool, list[int]] = {True: [], False: []}
        for id_, subagent, undone in self._transaction.rows(
            "SELECT id, subagent, undone FROM messages WHERE position BETWEEN ? AND ? ORDER BY position",
            message_range(self._key),
        ):
            if subagent is None:
                is_turn_undone = bool(undone)
            elif fates.setdefault(subagent, is_turn_undone) != bool(undone):
                wrong[fates[subagent]].append(id_)
        for is_undone, ids in wrong.items():
            if ids:
                messages.set_undone(self._transaction, ids, is_undone)


def _message_times(transcript: Transcript) -> list[int]:
    """A message with no time takes that of the one before it, or else the nearest that is known."""
    first = next((message.time for message in transcript.messages if message.time), None)
    reached = to_ms(first or transcript.created_at or transcript.updated_at or now())
    times = []
    for message in transcript.messages:
        if message.time:
            reached = to_ms(message.time)
        times.append(reached)
    return times


def _outline(message: Message, time: int) -> Outline:
    stated_time = time if message.time else None
    subagent = message.subagent and contents.stored_name(message.subagent)
    digest = _digest(message, stated_time or 0)
    return Outline(digest, message.role, message.tool_kind, subagent, stated_time, message.undone)


def _digest(message: Message, time: int) -> int:
    """Stored digests are compared with new ones, so what goes into it must never change."""
    parts = [f"{message.role} {time} {message.failed} {message.subagent}", message.text, message.output]
    for edit in message.edits:
        parts += [edit.path, edit.action, *edit.added, "", *edit.removed]
    parts += [touch.kind + touch.path for touch in message.touches]
    parts += map(repr, message.commits)
    content = "\n".join(parts).encode(errors="replace")
    return int.from_bytes(sha1(content, usedforsecurity=False).digest()[:8], signed=True)
