"""Adding what a transcript has to what we hold. Nothing is taken away, and no message's number changes."""

# MERGED store.conversations.recording.archive: Adding what a transcript has to what we hold. Nothing is taken away, and no message's number changes.
# MERGED store.conversations.recording.relabelling: Messages that we hold as somebody's words, and that a better reader knows for a notice or a thought.
# MERGED store.conversations.recording.repeated_edits: An edit that a hook reported and that the agent's own history also shows is one edit.

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlmodel import delete, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, message_range, number_of
from cursor_chat_history.store.sqlite import columns_of
from cursor_chat_history.store.transcript import Tokens
from cursor_chat_history.store.write import messages
from cursor_chat_history.store.write.match import (
    Matcher,
    MessageRange,
    Outline,
    part_played,
    places_for_new,
    replaced_by_rewind,
)
from cursor_chat_history.store.write.messages import (
    FileKeys,
    MessagePosition,
    NewRows,
    rewrite_text,
    save_tokens,
)
from cursor_chat_history.store.write.prepare import PreparedTranscript, is_unfinished, merged
from cursor_chat_history.store.write.transaction import WriteTransaction

_ROWS_AT_ONCE = 2000
_CREATION_SLACK_MS = 2000

_SAME_MOMENT_MS = 5000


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
        transaction: WriteTransaction,
        files: FileKeys,
        extent: MessageRange,
        prepared: PreparedTranscript,
        *,
        is_same_source: bool,
        copies_afresh: bool,
        only_adds: bool,
    ) -> None:
        self._transaction = transaction
        self._files = files
        self._key = extent.key
        self._prepared = prepared
        self._transcript = prepared.transcript
        self._is_same_source = is_same_source
        self._copies_afresh = copies_afresh
        self._only_adds = only_adds
        self._incoming = prepared.outlines
        rows = self._held_rows(extent.first_position)
        self._slots = [MessagePosition(row.id, row.position, row.time, prepared.is_undated) for row in rows]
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
        save_tokens(self._transaction, self._tokens)
        return self._added

    def _held_rows(self, start: int) -> list[_HeldRow]:
        return self._transaction.rows(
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
            return self._transaction.value(str, query, id=self._slots[index].id) or ""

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
            self._transaction.change(schema.Message, slot.id, tool_kind=theirs.tool_kind)
        if self._transcript.messages[index].saw_private:  # a result that we do not keep leaves the digest
            self._transaction.change(schema.Message, slot.id, saw_private=True)
        is_same = ours.digest == theirs.digest
        if is_same and not self._copies_afresh:
            return
        if ours.time is None and theirs.time is not None:  # a richer source knows what we had to infer
            slot = slot._replace(time=theirs.time)
            self._transaction.change(schema.Message, slot.id, time=slot.time, time_inferred=False)
        held = messages.held_content(self._transaction, slot.id)
        incoming = self._prepared.content(index, slot.time)
        if self._only_adds and not is_unfinished(held, incoming) and slot == self._slots[match]:
            return
        if incoming.saw_private:  # it stays so, even if the file loses its passage
            self._transaction.change(schema.Message, slot.id, saw_private=True)
        content = incoming if is_same else merged(held, incoming)
        if not content.says_the_same(held) or slot != self._slots[match]:
            messages.rewrite_message(self._transaction, self._files, slot, content)
            self._added.note(min(slot.time, self._slots[match].time))
        if not (is_same or self._only_adds) and content.says_the_same(incoming):
            self._transaction.change(schema.Message, slot.id, digest=theirs.digest)

    def _add_new(self, places: dict[int, list[int]]) -> None:
        number = self._highest_number()
        if number + sum(map(len, places.values())) > LAST_NUMBER:
            raise InvalidInputError(f"A conversation can hold at most {LAST_NUMBER:,} messages.")
        self._added.first_new_number = number + 1
        first_moved = min(places)
        position = self._position_before(first_moved)
        rows = NewRows(self._transaction, self._files)
        moved = {}
        for place in range(first_moved, len(self._slots) + 1):
            for index in places.get(place, ()):
                number += 1
                position += 1
                time = self._prepared.times[index]
                slot = MessagePosition(
                    message_id(self._key, number), position, time, self._prepared.is_undated
                )
                rows.add_message(slot, self._prepared, index)
                self._tokens[slot.id] = self._transcript.messages[index].tokens
                self._added.note(time)
                if number % _ROWS_AT_ONCE == 0:
                    rows.insert()
            if place < len(self._slots):
                position += 1
                moved[self._slots[place].id] = {"position": position}
        rows.insert()
        self._transaction.change_all(schema.Message, moved)

    def _highest_number(self) -> int:
        if not self._slots:
            return 0
        first, last = message_range(self._key)
        query = "SELECT max(id) FROM messages WHERE id BETWEEN :first AND :last"
        return number_of(self._transaction.count(query, first=first, last=last))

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
            messages.set_undone(self._transaction, ids, is_undone)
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
            messages.set_undone(self._transaction, ids, is_undone)


def _outline(row: _HeldRow) -> Outline:
    stated_time = None if row.time_inferred else row.time
    return Outline(
        row.digest, part_played(row.role, row.tool), row.tool_kind, row.subagent, stated_time, row.undone
    )


class _Prompt(NamedTuple):
    id: int
    role: str
    time: int | None
    subagent: str | None
    text: str


def relabel_prompts(
    transaction: WriteTransaction, extent: MessageRange, prepared: PreparedTranscript
) -> None:
    """Make each such prompt what the transcript now says it is, in its place."""
    held = extent.digests(transaction)
    unheld = [
        index
        for index, message in enumerate(prepared.transcript.messages)
        if message.role in ("user", "notice", "thinking") and prepared.outlines[index].digest not in held
    ]
    if not unheld:
        return
    prompts = transaction.rows(
        _Prompt,
        """SELECT id, role, iif(time_inferred, NULL, time) AS time, subagent, text
        FROM messages
        WHERE id BETWEEN :first AND :last AND role IN ('user', 'assistant') AND digest NOT IN :told
        ORDER BY position""",
        first=extent.first_id,
        last=extent.last_id,
        told={outline.digest for outline in prepared.outlines},
    )
    for index in unheld:
        prompt = next((prompt for prompt in prompts if _is_told_anew(prompt, prepared, index)), None)
        if prompt:
            prompts.remove(prompt)
            _relabel(transaction, prompt, prepared, index)


def _is_told_anew(prompt: _Prompt, prepared: PreparedTranscript, index: int) -> bool:
    outline = prepared.outlines[index]
    text = prepared.text(index)
    if (prompt.time, prompt.subagent) != (outline.time, outline.subagent) or not text:
        return False
    if prepared.transcript.messages[index].role != "user":
        return prompt.text == text
    return prompt.role == "user" and _is_wrapping_of(prompt.text, text)


def _is_wrapping_of(whole: str, words: str) -> bool:
    """Only a program's tagged blocks may go. A prompt that the user shortened is another prompt."""
    before, found, after = whole.rpartition(words)
    around = f"{before}{after}".strip()
    return bool(found) and around.startswith("<") and around.endswith(">")


def _relabel(
    transaction: WriteTransaction, prompt: _Prompt, prepared: PreparedTranscript, index: int
) -> None:
    role = prepared.transcript.messages[index].role
    transaction.change(schema.Message, prompt.id, role=role, digest=prepared.outlines[index].digest)
    rewrite_text(transaction, prompt.id, prepared.text(index))


class _Pair(NamedTuple):
    """An edit that a hook reported, and one of the same file that the agent recorded."""

    hooked_key: int
    added: str
    removed: str
    checksums: list[str]
    observation_key: int | None
    recorded_key: int
    recorded_added: str
    recorded_removed: str
    recorded_checksums: list[str]
    message_id: int
    undated: bool
    delay: int


def drop_repeated_edits(transaction: WriteTransaction, key: int) -> None:
    """Keep the agent's record of each, since it knows the message."""
    pairs = transaction.each(
        _Pair,
        """SELECT
            hooked.key AS hooked_key, hooked.added, hooked.removed, hooked.added_checksums AS checksums,
            hooked.observation_key,
            recorded.key AS recorded_key, recorded.added AS recorded_added,
            recorded.removed AS recorded_removed,
            recorded.added_checksums AS recorded_checksums, recorded.message_id, recorded.undated,
            abs(hooked.time - recorded.time) AS delay
        FROM edits AS hooked
        CROSS JOIN edits AS recorded INDEXED BY edits_by_conversation USING (conversation_key, file_key)
        WHERE hooked.conversation_key = :key AND hooked.message_id IS NULL AND recorded.message_id NOT NULL
        ORDER BY recorded.observation_key IS NULL, delay DESC""",
        key=key,
    )
    # The last pair for each is the best: unobserved, and the nearest in time.
    twins = {pair.hooked_key: pair for pair in pairs if _is_one_edit(pair)}
    for pair in twins.values():
        transaction.run(delete(schema.Edit).filter_by(key=pair.hooked_key))
        if pair.observation_key is None:
            continue
        recorded = update(schema.Edit).filter_by(key=pair.recorded_key, observation_key=None)
        transaction.run(recorded.values(observation_key=pair.observation_key))
        # The observation can now be undone with its message.
        observation = update(schema.Observation).filter_by(key=pair.observation_key, message_id=None)
        transaction.run(observation.values(message_id=pair.message_id))


def _is_one_edit(pair: _Pair) -> bool:
    has_text = bool(pair.recorded_added or pair.recorded_removed)
    if has_text and not pair.undated and pair.delay <= _SAME_MOMENT_MS:
        return True
    return (
        _is_part_of(pair.added, pair.recorded_added)
        and _is_part_of(pair.removed, pair.recorded_removed)
        and set(pair.checksums) <= set(pair.recorded_checksums)
    )


def _is_part_of(part: str, whole: str) -> bool:
    """A hook may have seen only part of a line."""
    text = "\n".join(without_layout(whole))
    return all(line in text for line in without_layout(part))
