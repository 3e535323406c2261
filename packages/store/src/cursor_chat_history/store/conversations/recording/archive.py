"""Adding what a transcript has to what we hold. Nothing is taken away, and no message's number changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from cursor_chat_history.store.conversations.recording import contents, messages
from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.conversations.recording.files import FileKeys
from cursor_chat_history.store.conversations.recording.matching import (
    Matcher,
    Outline,
    part_played,
    places_for_new,
    replaced_by_rewind,
)
from cursor_chat_history.store.conversations.recording.messages import NewRows, Slot
from cursor_chat_history.store.conversations.recording.preparing import PreparedTranscript
from cursor_chat_history.store.conversations.recording.token_counts import save_tokens
from cursor_chat_history.store.database.message_ids import LAST_NUMBER, message_id, message_range, number_of
from cursor_chat_history.store.database.reading import columns_of
from cursor_chat_history.store.database.tables.conversations import Message
from cursor_chat_history.store.database.writing import Writing
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.times.instants import to_ms
from cursor_chat_history.store.transcript import Tokens

_ROWS_AT_ONCE = 2000
_CREATION_SLACK_MS = 2000


@dataclass(slots=True)
class Added:
    first_new_number: int | None = None
    since: int | None = None
    """The earliest time among the messages that came or changed."""

    def note(self, time: int) -> None:
        self.since = time if self.since is None else min(self.since, time)


class _HeldRow(NamedTuple):
    id: int
    position: int
    digest: int
    role: str
    tool: str | None
    tool_kind: str | None
    subagent: str | None
    time: int
    time_inferred: bool
    undone: bool


class Archiver:
    """Writes one transcript's messages."""

    def __init__(
        self,
        writing: Writing,
        files: FileKeys,
        extent: Extent,
        prepared: PreparedTranscript,
        *,
        is_same_source: bool,
        copies_afresh: bool,
        only_adds: bool,
    ) -> None:
        self._writing = writing
        self._files = files
        self._key = extent.key
        self._prepared = prepared
        self._transcript = prepared.transcript
        self._is_same_source = is_same_source
        self._copies_afresh = copies_afresh
        self._only_adds = only_adds
        self._incoming = prepared.outlines
        rows = self._held_rows(extent.first_position)
        self._slots = [Slot(row.id, row.position, row.time, prepared.is_undated) for row in rows]
        self._held = list(map(_outline, rows))
        self._added = Added()
        self._tokens: dict[int, Tokens | None] = {}

    def write(self) -> Added:
        matches = self._matches()
        for index, match in enumerate(matches):
            if match is not None:
                self._bring_up_to_date(index, match)
                self._tokens[self._slots[match].id] = self._transcript.messages[index].tokens
        places = places_for_new(self._held, self._incoming, matches)
        if places:
            self._add_new(places)
        self._follow_rewinds(matches, went_on=bool(places))
        save_tokens(self._writing, self._tokens)
        return self._added

    def _held_rows(self, start: int) -> list[_HeldRow]:
        return self._writing.rows(
            _HeldRow,
            f"""SELECT {columns_of(_HeldRow, "messages")}
            FROM messages
            WHERE position BETWEEN :start AND :last
            ORDER BY position""",
            start=start,
            last=message_id(self._key, LAST_NUMBER),
        )

    def _matches(self) -> Sequence[int | None]:
        held = self._held
        incoming = self._incoming
        pairs = zip(held, incoming, strict=False)
        if len(held) <= len(incoming) and all(ours.digest == theirs.digest for ours, theirs in pairs):
            return [*range(len(held)), *[None] * (len(incoming) - len(held))]  # it has only grown

        @cache
        def held_text(index: int) -> str:
            query = "SELECT text FROM messages WHERE id = :id"
            return self._writing.value(str, query, id=self._slots[index].id) or ""

        def incoming_text(index: int) -> str:
            return self._prepared.text(index)

        # Two sources' clocks differ, and one that rewrites its records may rewrite their times.
        trusts_times = self._is_same_source and not self._transcript.drops_undone
        return Matcher(held, incoming, held_text, incoming_text, trusts_times=trusts_times).matches()

    def _bring_up_to_date(self, index: int, match: int) -> None:
        ours = self._held[match]
        theirs = self._incoming[index]
        slot = self._slots[match]
        if ours.tool_kind == "other" and theirs.tool_kind not in (
            "other",
            None,
        ):  # a better reader knows the tool
            self._writing.change(Message, slot.id, tool_kind=theirs.tool_kind)
        if self._transcript.messages[index].saw_private:  # a result that we do not keep leaves the digest
            self._writing.change(Message, slot.id, saw_private=True)
        is_same = ours.digest == theirs.digest
        if is_same and not self._copies_afresh:
            return
        if ours.time is None and theirs.time is not None:  # a richer source knows what we had to infer
            slot = slot._replace(time=theirs.time)
            self._writing.change(Message, slot.id, time=slot.time, time_inferred=False)
        held = messages.held_content(self._writing, slot.id)
        incoming = self._prepared.content(index, slot.time)
        if self._only_adds and not contents.is_unfinished(held, incoming) and slot == self._slots[match]:
            return
        if incoming.saw_private:  # it stays so, even if the file loses its passage
            self._writing.change(Message, slot.id, saw_private=True)
        content = incoming if is_same else contents.merged(held, incoming)
        if not content.says_the_same(held) or slot != self._slots[match]:
            messages.rewrite_message(self._writing, self._files, slot, content)
            self._added.note(min(slot.time, self._slots[match].time))
        if not (is_same or self._only_adds) and content.says_the_same(incoming):
            self._writing.change(Message, slot.id, digest=theirs.digest)

    def _add_new(self, places: dict[int, list[int]]) -> None:
        number = self._highest_number()
        if number + sum(map(len, places.values())) > LAST_NUMBER:
            raise InvalidInputError(f"A conversation can hold at most {LAST_NUMBER:,} messages.")
        self._added.first_new_number = number + 1
        first_moved = min(places)
        position = self._position_before(first_moved)
        rows = NewRows(self._writing, self._files)
        moved = {}
        for place in range(first_moved, len(self._slots) + 1):
            for index in places.get(place, ()):
                number += 1
                position += 1
                time = self._prepared.times[index]
                slot = Slot(message_id(self._key, number), position, time, self._prepared.is_undated)
                rows.add_message(slot, self._prepared, index)
                self._tokens[slot.id] = self._transcript.messages[index].tokens
                self._added.note(time)
                if number % _ROWS_AT_ONCE == 0:
                    rows.insert()
            if place < len(self._slots):
                position += 1
                moved[self._slots[place].id] = {"position": position}
        rows.insert()
        self._writing.change_all(Message, moved)

    def _highest_number(self) -> int:
        if not self._slots:
            return 0
        first, last = message_range(self._key)
        query = "SELECT max(id) FROM messages WHERE id BETWEEN :first AND :last"
        return number_of(self._writing.count(query, first=first, last=last))

    def _position_before(self, place: int) -> int:
        if place:
            return self._slots[place - 1].position
        return self._slots[0].position - 1 if self._slots else message_id(self._key, 0)

    def _follow_rewinds(self, matches: Sequence[int | None], *, went_on: bool) -> None:
        marks = {
            match: self._incoming[index].undone for index, match in enumerate(matches) if match is not None
        }
        undone = {match for match, is_undone in marks.items() if is_undone}
        # An older copy of a history does not know of later rewinds, until the user goes on from it.
        restores = went_on and self._is_same_source and not self._only_adds
        restored = marks.keys() - undone if restores else set()
        absence_tells = (
            self._transcript.drops_undone and self._is_same_source and not self._transcript.has_gaps
        )
        if absence_tells and (marks or self._is_the_same_record()):
            undone.update(replaced_by_rewind(self._held, self._incoming, matches))
        for chosen, is_undone in ((undone, True), (restored, False)):
            own = (index for index in chosen if not self._held[index].subagent)
            ids = [self._slots[index].id for index in own if self._held[index].undone != is_undone]
            messages.set_undone(self._writing, ids, is_undone)
        if undone or any(message.undone for message in (*self._held, *self._incoming)):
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
        for row in self._held_rows(message_id(self._key, 0)):
            if row.subagent is None:
                is_turn_undone = row.undone
            elif fates.setdefault(row.subagent, is_turn_undone) != row.undone:
                wrong[fates[row.subagent]].append(row.id)
        for is_undone, ids in wrong.items():
            messages.set_undone(self._writing, ids, is_undone)


def _outline(row: _HeldRow) -> Outline:
    stated_time = None if row.time_inferred else row.time
    return Outline(
        row.digest, part_played(row.role, row.tool), row.tool_kind, row.subagent, stated_time, row.undone
    )
