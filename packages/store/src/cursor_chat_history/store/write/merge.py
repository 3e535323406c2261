"""Merging a transcript into the stored messages. Nothing is taken away, and no message's number changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id, messages_of, number_of
from cursor_chat_history.store.sqlite import columns_of
from cursor_chat_history.store.transcript import Tokens
from cursor_chat_history.store.write.match import (
    Matcher,
    MessageOutline,
    MessageRange,
    insertion_points,
    matching_role,
    replaced_by_rewind,
)
from cursor_chat_history.store.write.messages import (
    FileKeys,
    MessagePosition,
    NewRows,
    fill_in_details,
    rewrite_message,
    rewrite_text,
    save_tokens,
    set_undone,
    stored_content,
)
from cursor_chat_history.store.write.prepare import (
    MessageContent,
    PreparedTranscript,
    StoredClaim,
    StoredEdit,
    redacted_text,
)
from cursor_chat_history.store.write.transaction import WriteTransaction

_ROWS_AT_ONCE = 2000
CREATION_SLACK_MS = 2000
"""A conversation that was created later than this after its first message did not begin with it."""
_HOOK_DELAY_MS = 5000
"""Two records of an edit of one file that are this close in time are of the same edit."""


@dataclass(slots=True)
class _MergeResult:
    """What a merge added or changed."""

    first_new_number: int | None = None
    since: int | None = None
    """The earliest time among the messages that came or changed."""

    def note(self, time: int) -> None:
        self.since = time if self.since is None else min(self.since, time)


class _StoredMessage(NamedTuple):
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


class _StoredPrompt(NamedTuple):
    id: int
    role: str
    time: int | None
    subagent: str | None
    text: str


class _EditPair(NamedTuple):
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


class Merger:
    """Merges one transcript's messages: updates those that are stored, adds the rest, and follows rewinds."""

    def __init__(
        self,
        transaction: WriteTransaction,
        files: FileKeys,
        covered: MessageRange,
        prepared: PreparedTranscript,
        *,
        is_same_source: bool,
        copies_afresh: bool,
        only_adds: bool,
    ) -> None:
        self._transaction = transaction
        self._files = files
        self._key = covered.key
        self._prepared = prepared
        self._transcript = prepared.transcript
        self._is_same_source = is_same_source
        self._copies_afresh = copies_afresh
        self._only_adds = only_adds
        self._incoming = prepared.outlines
        rows = self._stored_messages(covered.first_position)
        self._positions = [
            MessagePosition(row.id, row.position, row.time, prepared.is_undated) for row in rows
        ]
        self._stored = list(map(_outline, rows))
        self._result = _MergeResult()
        self._tokens: dict[int, Tokens | None] = {}

    def merge(self) -> _MergeResult:
        matches = self._matches()
        for index, match in enumerate(matches):
            if match is not None:
                self._bring_up_to_date(index, match)
                self._tokens[self._positions[match].id] = self._transcript.messages[index].tokens
        points = insertion_points(self._stored, self._incoming, matches)
        if points:
            self._add_new(points)
        self._follow_rewinds(matches, went_on=bool(points))
        save_tokens(self._transaction, self._tokens)
        return self._result

    def _stored_messages(self, start: int) -> list[_StoredMessage]:
        return self._transaction.rows(
            _StoredMessage,
            f"""SELECT {columns_of(_StoredMessage, "messages")}
            FROM messages
            WHERE position BETWEEN :start AND :last
            ORDER BY position""",
            start=start,
            last=message_id(self._key, LAST_NUMBER),
        )

    def _matches(self) -> Sequence[int | None]:
        stored = self._stored
        incoming = self._incoming
        pairs = zip(stored, incoming, strict=False)
        if len(stored) <= len(incoming) and all(ours.digest == theirs.digest for ours, theirs in pairs):
            return [*range(len(stored)), *[None] * (len(incoming) - len(stored))]  # it has only grown

        @cache
        def stored_text(index: int) -> str:
            query = "SELECT text FROM messages WHERE id = :id"
            return self._transaction.value(str, query, id=self._positions[index].id) or ""

        # Two sources' clocks differ, and one that rewrites its records may rewrite their times.
        trusts_times = self._is_same_source and not self._transcript.drops_undone
        matcher = Matcher(stored, incoming, stored_text, self._prepared.text, trusts_times=trusts_times)
        return matcher.matches()

    def _bring_up_to_date(self, index: int, match: int) -> None:
        ours = self._stored[match]
        theirs = self._incoming[index]
        position = self._positions[match]
        # A better reader may know the tool.
        if ours.tool_kind == "other" and theirs.tool_kind not in ("other", None):
            self._transaction.change("messages", position.id, tool_kind=theirs.tool_kind)
        if self._transcript.messages[index].saw_private:  # a result that we do not keep leaves the digest
            self._transaction.change("messages", position.id, saw_private=True)
        is_same = ours.digest == theirs.digest
        if is_same and not self._copies_afresh:
            return
        if ours.time is None and theirs.time is not None:  # a richer source knows what we had to infer
            position = position._replace(time=theirs.time)
            self._transaction.change("messages", position.id, time=position.time, time_inferred=False)
        stored = stored_content(self._transaction, position.id)
        incoming = self._prepared.content(index, position.time)
        if self._only_adds and not _is_unfinished(stored, incoming) and position == self._positions[match]:
            return
        if incoming.saw_private:  # it stays so, even if the file loses its passage
            self._transaction.change("messages", position.id, saw_private=True)
        content = incoming if is_same else _merged(stored, incoming)
        if not content.says_the_same(stored) or position != self._positions[match]:
            rewrite_message(self._transaction, self._files, position, content)
            self._result.note(min(position.time, self._positions[match].time))
        else:
            fill_in_details(self._transaction, position.id, stored, content)
        if not (is_same or self._only_adds) and content.says_the_same(incoming):
            self._transaction.change("messages", position.id, digest=theirs.digest)

    def _add_new(self, points: dict[int, list[int]]) -> None:
        number = self._highest_number()
        if number + sum(map(len, points.values())) > LAST_NUMBER:
            raise InvalidInputError(f"A conversation can hold at most {LAST_NUMBER:,} messages.")
        self._result.first_new_number = number + 1
        first_moved = min(points)
        sort_key = self._sort_key_before(first_moved)
        rows = NewRows(self._transaction, self._files)
        moved = {}
        for point in range(first_moved, len(self._positions) + 1):
            for index in points.get(point, ()):
                number += 1
                sort_key += 1
                time = self._prepared.times[index]
                id_ = message_id(self._key, number)
                position = MessagePosition(id_, sort_key, time, self._prepared.is_undated)
                rows.add_message(position, self._prepared, index)
                self._tokens[id_] = self._transcript.messages[index].tokens
                self._result.note(time)
                if number % _ROWS_AT_ONCE == 0:
                    rows.insert()
            if point < len(self._positions):
                sort_key += 1
                moved[self._positions[point].id] = {"position": sort_key}
        rows.insert()
        self._transaction.change_all("messages", moved)

    def _highest_number(self) -> int:
        if not self._positions:
            return 0
        query = f"SELECT max(id) FROM messages WHERE {messages_of('id', ':key')}"
        return number_of(self._transaction.count(query, key=self._key))

    def _sort_key_before(self, point: int) -> int:
        if point:
            return self._positions[point - 1].sort_key
        return self._positions[0].sort_key - 1 if self._positions else message_id(self._key, 0)

    def _follow_rewinds(self, matches: Sequence[int | None], *, went_on: bool) -> None:
        marks = {
            match: self._incoming[index].undone for index, match in enumerate(matches) if match is not None
        }
        undone = {match for match, is_undone in marks.items() if is_undone}
        # An older copy of a history does not know of later rewinds, until the user goes on from it.
        restores = went_on and self._is_same_source and not self._only_adds
        restored = marks.keys() - undone if restores else set()
        absent_is_undone = self._transcript.drops_undone and not self._transcript.has_gaps
        if self._is_same_source and absent_is_undone and (marks or self._is_the_same_record()):
            undone.update(replaced_by_rewind(self._stored, self._incoming, matches))
        for chosen, is_undone in ((undone, True), (restored, False)):
            own = (index for index in chosen if not self._stored[index].subagent)
            ids = [self._positions[index].id for index in own if self._stored[index].undone != is_undone]
            set_undone(self._transaction, ids, is_undone)
        if undone or any(message.undone for message in (*self._stored, *self._incoming)):
            self._undo_subagents()

    def _is_the_same_record(self) -> bool:
        """With nothing in common, tell a first prompt that was taken back from a history that began again."""
        created_at = self._transcript.created_at
        if created_at is None or not self._positions:
            return False
        return to_ms(created_at) <= self._positions[0].time + CREATION_SLACK_MS

    def _undo_subagents(self) -> None:
        """Mark each subagent like the message before it. Its file stays when its turn is taken back."""
        is_turn_undone = False
        undone_by_subagent: dict[str, bool] = {}
        wrong: dict[bool, list[int]] = {True: [], False: []}
        for row in self._stored_messages(message_id(self._key, 0)):
            if row.subagent is None:
                is_turn_undone = row.undone
            elif undone_by_subagent.setdefault(row.subagent, is_turn_undone) != row.undone:
                wrong[undone_by_subagent[row.subagent]].append(row.id)
        for is_undone, ids in wrong.items():
            set_undone(self._transaction, ids, is_undone)


def relabel_prompts(
    transaction: WriteTransaction, covered: MessageRange, prepared: PreparedTranscript
) -> None:
    """Correct messages stored as somebody's words, which a better reader knows for notices or thoughts.

    Each keeps its number and its position.
    """
    stored = covered.digests(transaction)
    unmatched = [
        index
        for index, message in enumerate(prepared.transcript.messages)
        if message.role != "tool" and prepared.outlines[index].digest not in stored
        if message.role != "assistant" or message.former_text
    ]
    if not unmatched:
        return
    prompts = transaction.rows(
        _StoredPrompt,
        """SELECT id, role, iif(time_inferred, NULL, time) AS time, subagent, text
        FROM messages
        WHERE id BETWEEN :first AND :last AND role IN ('user', 'assistant') AND digest NOT IN :incoming
        ORDER BY position""",
        first=covered.first_id,
        last=covered.last_id,
        incoming={outline.digest for outline in prepared.outlines},
    )
    for index in unmatched:
        prompt = next((prompt for prompt in prompts if _is_relabelled(prompt, prepared, index)), None)
        if prompt:
            prompts.remove(prompt)
            role = prepared.transcript.messages[index].role
            transaction.change("messages", prompt.id, role=role, digest=prepared.outlines[index].digest)
            rewrite_text(transaction, prompt.id, prepared.text(index))


def drop_repeated_edits(transaction: WriteTransaction, key: int) -> None:
    """Drop the edits from hooks that the agent's history also shows. Its record knows the message."""
    pairs = transaction.each(
        _EditPair,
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
    duplicates = {pair.hooked_key: pair for pair in pairs if _is_one_edit(pair)}
    for pair in duplicates.values():
        transaction.delete("edits", key=pair.hooked_key)
        if pair.observation_key is None:
            continue
        transaction.run(
            "UPDATE edits SET observation_key = :observation WHERE key = :key AND observation_key IS NULL",
            observation=pair.observation_key,
            key=pair.recorded_key,
        )
        # The observation can now be undone with its message.
        transaction.run(
            "UPDATE observations SET message_id = :id WHERE key = :key AND message_id IS NULL",
            id=pair.message_id,
            key=pair.observation_key,
        )


def _outline(row: _StoredMessage) -> MessageOutline:
    stated_time = None if row.time_inferred else row.time
    role = matching_role(row.role, row.tool)
    return MessageOutline(row.digest, role, row.tool_kind, row.subagent, stated_time, row.undone)


def _is_unfinished(stored: MessageContent, incoming: MessageContent) -> bool:
    """Tell whether a message was read while it was still being written, or before its result came."""
    if incoming.text != stored.text:
        return incoming.text.startswith(stored.text)
    return not (stored.output or stored.edits or stored.touches or stored.failed)


def _merged(stored: MessageContent, incoming: MessageContent) -> MessageContent:
    """Join all that either knows. A source can be ahead of us, or behind us if it was cut or restored."""
    has_result = bool(incoming.output or incoming.edits or incoming.failed)
    return replace(
        incoming,
        text=max(incoming.text, stored.text, key=len),
        output=max(incoming.output or "", stored.output or "", key=len) or None,
        failed=incoming.failed if has_result else stored.failed,
        refused=incoming.refused or (stored.refused and (incoming.failed or not has_result)),
        arguments=incoming.arguments if incoming.edits else incoming.arguments or stored.arguments,
        edits=() if incoming.failed else _merged_edits(stored.edits, incoming.edits),
        touches=sorted({*stored.touches, *incoming.touches}),
        claims=_merged_claims(stored.claims, incoming.claims, has_result),
        other_folders=sorted({*stored.other_folders, *incoming.other_folders}),
    )


def _merged_edits(stored: Sequence[StoredEdit], incoming: Sequence[StoredEdit]) -> list[StoredEdit]:
    kept = [edit for edit in stored if not any(_covers(other, edit) for other in incoming)]
    return kept + [edit for edit in incoming if not any(_covers(other, edit) for other in kept)]


def _covers(edit: StoredEdit, other: StoredEdit) -> bool:
    sides = ((edit.added, other.added), (edit.removed, other.removed))
    return edit.location == other.location and all(
        set(part.text.splitlines()) <= set(whole.text.splitlines()) for whole, part in sides
    )


def _merged_claims(
    stored: Sequence[StoredClaim], incoming: Sequence[StoredClaim], has_result: bool
) -> Sequence[StoredClaim]:
    """Join the claims. One with no hash is what a command was about to do, so its result overrules it."""
    if not has_result:
        return stored or incoming
    named = {claim.hash for claim in incoming}
    return [*(claim for claim in stored if claim.hash and claim.hash not in named), *incoming]


def _is_relabelled(prompt: _StoredPrompt, prepared: PreparedTranscript, index: int) -> bool:
    outline = prepared.outlines[index]
    text = prepared.text(index)
    if (prompt.time, prompt.subagent) != (outline.time, outline.subagent) or not text:
        return False
    message = prepared.transcript.messages[index]
    if message.former_text and prompt.text == redacted_text(prompt.role, None, message.former_text):
        return True
    if message.role != "user":
        return prompt.text == text
    return prompt.role == "user" and _is_wrapping_of(prompt.text, text)


def _is_wrapping_of(whole: str, words: str) -> bool:
    """Whether only a program's tagged blocks surround the words. A prompt the user shortened is another."""
    before, found, after = whole.rpartition(words)
    around = f"{before}{after}".strip()
    return bool(found) and around.startswith("<") and around.endswith(">")


def _is_one_edit(pair: _EditPair) -> bool:
    has_text = bool(pair.recorded_added or pair.recorded_removed)
    if has_text and not pair.undated and pair.delay <= _HOOK_DELAY_MS:
        return True
    # Sync widens a hook's part of a line to the whole, and the agent's record may have less.
    sides = ((pair.recorded_added, pair.added), (pair.recorded_removed, pair.removed))
    if all(
        part and part.count("\n") == whole.count("\n") and _is_part_of(part, whole) for part, whole in sides
    ):
        return True
    return (
        _is_part_of(pair.added, pair.recorded_added)
        and _is_part_of(pair.removed, pair.recorded_removed)
        and set(pair.checksums) <= set(pair.recorded_checksums)
    )


def _is_part_of(part: str, whole: str) -> bool:
    """Whether every line of `part` occurs in `whole`. A hook may have seen only part of a line."""
    text = "\n".join(without_layout(whole))
    return all(line in text for line in without_layout(part))
