"""Which of a transcript's messages we already hold, and where the others belong among ours.

No agent gives ids that all of its stores share, so a message is known by what it says, when it was said
and what stands around it. There is no SQL here.
"""

# MERGED store.conversations.recording.matching: Which of a transcript's messages we already hold, and where the others belong among ours.
# MERGED   No agent gives ids that all of its stores share, so a message is known by what it says, when it was said
# MERGED   and what stands around it. There is no SQL here.
# MERGED store.conversations.recording.extents: The part of a stored conversation that a transcript tells of. Work on it must not grow with the rest.

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from typing import NamedTuple, TypeAlias

from cursor_chat_history.store.message_ids import message_range, number_of
from cursor_chat_history.store.sqlite import ReadTransaction
from cursor_chat_history.store.transcript import Transcript

_SAME_MOMENT_MS = 2000
_CANDIDATES_TRIED = 50

TextOf: TypeAlias = Callable[[int], str]
"""Gives a message's text as it is stored, by its index. That is slow, and mostly the digest is enough."""


@dataclass(slots=True)
class Outline:
    """What a message is recognised by."""

    digest: int
    role: str
    """As `part_played` gives it."""
    tool_kind: str | None
    subagent: str | None
    time: int | None
    """None when its source gave none."""
    undone: bool


def part_played(role: str, tool: str | None) -> str:
    """Tell a prompt, which begins a turn, from the user's answer in the middle of one."""
    return "answer" if role == "user" and tool else role


@dataclass(slots=True)
class _Thread:
    """How far matching has come in the main thread, or in one subagent's."""

    held: list[int] = field(default_factory=list)
    incoming: list[int] = field(default_factory=list)
    reached: int = -1
    """The held message that was matched last."""
    is_in_new_turn: bool = False


class Matcher:
    """Messages are given by their index in `held` or in `incoming`, both in the conversation's order."""

    def __init__(
        self,
        held: Sequence[Outline],
        incoming: Sequence[Outline],
        held_text: TextOf,
        incoming_text: TextOf,
        *,
        trusts_times: bool,
    ) -> None:
        self._held = held
        self._incoming = incoming
        self._held_text = held_text
        self._incoming_text = incoming_text
        self._trusts_times = trusts_times
        self._taken: set[int] = set()
        self._incoming_digests = {message.digest for message in incoming}
        self._turns = list(accumulate(message.role == "user" for message in held))
        self._by_digest: dict[int, list[int]] = defaultdict(list)
        self._threads: dict[str | None, _Thread] = defaultdict(_Thread)
        for index, message in enumerate(held):
            self._by_digest[message.digest].append(index)
            self._threads[message.subagent].held.append(index)
        for index, message in enumerate(incoming):
            self._threads[message.subagent].incoming.append(index)
        self._by_words: dict[tuple[str | None, str, str], list[int]] | None = None

    def matches(self) -> list[int | None]:
        """For each incoming message, the held one that it is, if any."""
        found: list[int | None] = [None] * len(self._incoming)
        for thread in self._threads.values():
            for index in thread.incoming:
                match = self._match(thread, index)
                found[index] = match
                if match is not None:
                    self._taken.add(match)
                    thread.reached = match
                if match is not None or self._incoming[index].role == "user":
                    thread.is_in_new_turn = match is None
        return found

    def _match(self, thread: _Thread, index: int) -> int | None:
        message = self._incoming[index]
        match = self._choose(thread, index, self._by_digest.get(message.digest, ()))
        if match is None and len(self._taken) < len(self._held):
            words = (message.subagent, message.role, self._incoming_text(index))
            match = self._choose(thread, index, self._held_by_words().get(words, ()))
            if match is None:
                match = self._unfinished(thread, index)
        return match

    def _held_by_words(self) -> dict[tuple[str | None, str, str], list[int]]:
        """Those that may have changed: a call has got its result, or another source tells it otherwise."""
        if self._by_words is None:
            self._by_words = defaultdict(list)
            for index, message in enumerate(self._held):
                if index not in self._taken:
                    self._by_words[message.subagent, message.role, self._held_text(index)].append(index)
        return self._by_words

    def _choose(self, thread: _Thread, index: int, candidates: Sequence[int]) -> int | None:
        start = bisect_right(candidates, thread.reached)
        ahead = candidates[start : start + _CANDIDATES_TRIED]
        behind = candidates[max(0, start - _CANDIDATES_TRIED) : start]
        fitting = (held for held in (*ahead, *behind) if self._fits(thread, index, held))
        first = next(fitting, None)
        if first is None or self._incoming[index].role != "user" or self._goes_on_alike(thread, index, first):
            return first
        # A prompt such as "go on" is typed many times. What follows it tells which time this was.
        return next((held for held in fitting if self._goes_on_alike(thread, index, held)), first)

    def _fits(self, thread: _Thread, index: int, held: int) -> bool:
        ours = self._held[held]
        theirs = self._incoming[index]
        if held in self._taken or ours.tool_kind not in (theirs.tool_kind, "other"):
            return False
        are_timed = ours.time is not None and theirs.time is not None
        at_same_time = are_timed and abs((ours.time or 0) - (theirs.time or 0)) <= _SAME_MOMENT_MS
        if are_timed and self._trusts_times:
            return at_same_time
        if theirs.role == "user":
            return at_same_time or self._prompt_fits(thread, index, held, are_timed)
        if thread.reached < 0:
            return not thread.is_in_new_turn  # the transcript has lost its beginning
        if self._turns[held] == self._turns[thread.reached] or theirs.subagent:
            return at_same_time or (held > thread.reached and not thread.is_in_new_turn)
        # Either this turn's prompt could not be read, or it is another turn that happens to say the same.
        return not thread.is_in_new_turn and (at_same_time or self._is_next(thread, held))

    def _prompt_fits(self, thread: _Thread, index: int, held: int, are_timed: bool) -> bool:
        if held < thread.reached:
            # With no clock, we may have put it in the wrong place. Words recur, but an edit hardly does.
            return not are_timed and self._shares_an_edit(thread, index, held)
        is_one_timed = (self._held[held].time is None) != (self._incoming[index].time is None)
        if is_one_timed and not thread.is_in_new_turn:
            return True  # another source tells this turn, and not in the same steps
        return self._goes_on_alike(thread, index, held) or self._shares_an_edit(thread, index, held)

    def _shares_an_edit(self, thread: _Thread, index: int, held: int) -> bool:
        ours = _edits_of_turn(self._held, thread.held, held)
        return not ours.isdisjoint(_edits_of_turn(self._incoming, thread.incoming, index))

    def _is_next(self, thread: _Thread, held: int) -> bool:
        """Whether only a prompt lies between it and the last match."""
        prompt = _after(thread.held, thread.reached)
        return prompt is not None and _after(thread.held, prompt) == held

    def _goes_on_alike(self, thread: _Thread, index: int, held: int) -> bool:
        ours = _after(thread.held, held)
        theirs = _after(thread.incoming, index)
        if ours is None or theirs is None:
            return ours is None
        if self._held[ours].digest == self._incoming[theirs].digest:
            return True
        return self._begin_alike(ours, theirs)

    def _begin_alike(self, held: int, index: int) -> bool:
        """Either may have been read while it was still being written."""
        shorter, longer = sorted((self._held_text(held), self._incoming_text(index)), key=len)
        return longer.startswith(shorter)

    def _unfinished(self, thread: _Thread, index: int) -> int | None:
        """The next held message, if one of the two was read while it was still being written."""
        held = _after(thread.held, thread.reached)
        theirs = self._incoming[index]
        if held is None or theirs.role == "user":
            return None
        ours = self._held[held]
        if ours.role != theirs.role or ours.digest in self._incoming_digests:
            return None
        return held if self._begin_alike(held, index) and self._fits(thread, index, held) else None


def _edits_of_turn(messages: Sequence[Outline], thread: list[int], prompt: int) -> set[int]:
    following = (messages[thread[at]] for at in range(bisect_right(thread, prompt), len(thread)))
    turn = takewhile(lambda message: message.role != "user", following)
    return {message.digest for message in turn if message.tool_kind == "edit"}


def _after(indexes: list[int], index: int) -> int | None:
    following = bisect_right(indexes, index)
    return indexes[following] if following < len(indexes) else None


def places_for_new(
    held: Sequence[Outline], incoming: Sequence[Outline], matches: Sequence[int | None]
) -> dict[int, list[int]]:
    """The new messages, by the index of the held one that they come before."""
    places: dict[int, list[int]] = defaultdict(list)
    run: list[int] = []
    passed = 0
    for index, match in enumerate([*matches, len(held)]):
        if match is None:
            run.append(index)
            continue
        if run:
            # What the source has lost came first, unless the clock says otherwise.
            is_older = passed < match and _is_before(incoming[run[-1]], held[passed])
            places[passed if is_older else max(passed, match)] += run
            run = []
        passed = max(passed, match + 1)
    return places


def _is_before(first: Outline, second: Outline) -> bool:
    return first.time is not None and second.time is not None and first.time < second.time


def replaced_by_rewind(
    held: Sequence[Outline], incoming: Sequence[Outline], matches: Sequence[int | None]
) -> list[int]:
    """The held messages in whose place the conversation went on. A history that merely stops has none."""
    own = [(index, match) for index, match in enumerate(matches) if not incoming[index].subagent]
    last_shared = max((index for index, match in own if match is not None), default=-1)
    reached = max((match for _, match in own if match is not None), default=-1)
    sequel = [incoming[index] for index, _ in own if index > last_shared]
    dropped = [index for index in range(reached + 1, len(held)) if not held[index].subagent]
    if not sequel:
        return []
    if sequel[0].role == "user":
        return dropped
    prompts = [index for index in dropped if held[index].role == "user"]
    return [index for index in dropped if prompts and index >= prompts[0]]


class MessageRange(NamedTuple):
    key: int
    """The conversation's."""
    first_position: int
    first_id: int
    """No message from that position on has a lower id, whether it is held already or is added."""
    last_id: int

    @classmethod
    def whole(cls, key: int) -> "MessageRange":
        first, last = message_range(key)
        return cls(key, first, first, last)

    @property
    def is_whole(self) -> bool:
        return number_of(self.first_id) == 1

    def digests(self, transaction: ReadTransaction) -> set[int]:
        query = "SELECT digest FROM messages WHERE id BETWEEN :first AND :last"
        return set(transaction.column(int, query, first=self.first_id, last=self.last_id))


def range_covered_by(
    transaction: ReadTransaction, key: int, outlines: Sequence[Outline], transcript: Transcript
) -> MessageRange:
    """A transcript that is only a conversation's end begins with a prompt that we hold."""
    whole = MessageRange.whole(key)
    if not (transcript.continues and outlines):
        return whole
    position = transaction.value(
        int,
        """SELECT min(+position)
        FROM messages
        WHERE digest = :digest AND role IN ('user', 'notice') AND +id BETWEEN :first AND :last""",
        digest=outlines[0].digest,
        first=whole.first_id,
        last=whole.last_id,
    )
    if position is None:
        return whole
    query = "SELECT min(+id) FROM messages WHERE position BETWEEN :start AND :last"
    first_id = transaction.count(query, start=position, last=whole.last_id)
    return whole._replace(first_position=position, first_id=first_id)
