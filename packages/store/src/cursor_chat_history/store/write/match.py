"""Finding which of a transcript's messages are stored already, and where the others belong among them.

No agent gives ids that all of its stores share, so a message is known by what it says, when it was said
and what stands around it.
"""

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

_TextOf: TypeAlias = Callable[[int], str]
"""Gives a message's text as it is stored, by its index. That is slow, and mostly the digest is enough."""


@dataclass(slots=True)
class MessageOutline:
    """What a message is recognised by."""

    digest: int
    role: str
    """As `matching_role` gives it."""
    tool_kind: str | None
    subagent: str | None
    time: int | None
    """None when its source gave none."""
    undone: bool


class MessageRange(NamedTuple):
    """The end of a stored conversation, or all of it. Work on one must not grow with the rest."""

    key: int
    """The conversation's."""
    first_position: int
    first_id: int
    """No message from that position on has a lower id, whether it is stored already or is added."""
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


@dataclass(slots=True)
class _Thread:
    """How far matching has come in the main thread, or in one subagent's."""

    stored: list[int] = field(default_factory=list)
    incoming: list[int] = field(default_factory=list)
    reached: int = -1
    """The stored message that was matched last."""
    is_in_new_turn: bool = False


class Matcher:
    """Pairs incoming messages with stored ones.

    Messages are given by their index in `stored` or in `incoming`, both in the conversation's order.
    """

    def __init__(
        self,
        stored: Sequence[MessageOutline],
        incoming: Sequence[MessageOutline],
        stored_text: _TextOf,
        incoming_text: _TextOf,
        *,
        trusts_times: bool,
    ) -> None:
        self._stored = stored
        self._incoming = incoming
        self._stored_text = stored_text
        self._incoming_text = incoming_text
        self._trusts_times = trusts_times
        self._taken: set[int] = set()
        self._incoming_digests = {message.digest for message in incoming}
        self._turns = list(accumulate(message.role == "user" for message in stored))
        self._by_digest: dict[int, list[int]] = defaultdict(list)
        self._threads: dict[str | None, _Thread] = defaultdict(_Thread)
        for index, message in enumerate(stored):
            self._by_digest[message.digest].append(index)
            self._threads[message.subagent].stored.append(index)
        for index, message in enumerate(incoming):
            self._threads[message.subagent].incoming.append(index)
        self._by_words: dict[tuple[str | None, str, str], list[int]] | None = None

    def matches(self) -> list[int | None]:
        """Give, for each incoming message, the stored one that it is, if any."""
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
        if match is None and len(self._taken) < len(self._stored):
            words = (message.subagent, message.role, self._incoming_text(index))
            match = self._choose(thread, index, self._stored_by_words().get(words, ()))
            if match is None:
                match = self._unfinished(thread, index)
        return match

    def _stored_by_words(self) -> dict[tuple[str | None, str, str], list[int]]:
        """Index by text those that may have changed: a call got its result, or another source differs."""
        if self._by_words is None:
            self._by_words = defaultdict(list)
            for index, message in enumerate(self._stored):
                if index not in self._taken:
                    self._by_words[message.subagent, message.role, self._stored_text(index)].append(index)
        return self._by_words

    def _choose(self, thread: _Thread, index: int, candidates: Sequence[int]) -> int | None:
        start = bisect_right(candidates, thread.reached)
        ahead = candidates[start : start + _CANDIDATES_TRIED]
        behind = candidates[max(0, start - _CANDIDATES_TRIED) : start]
        fitting = (stored for stored in (*ahead, *behind) if self._fits(thread, index, stored))
        first = next(fitting, None)
        if first is None or self._incoming[index].role != "user" or self._goes_on_alike(thread, index, first):
            return first
        # A prompt such as "go on" is typed many times. What follows it tells which time this was.
        return next((stored for stored in fitting if self._goes_on_alike(thread, index, stored)), first)

    def _fits(self, thread: _Thread, index: int, stored: int) -> bool:
        ours = self._stored[stored]
        theirs = self._incoming[index]
        if stored in self._taken or ours.tool_kind not in (theirs.tool_kind, "other"):
            return False
        are_timed = ours.time is not None and theirs.time is not None
        at_same_time = are_timed and abs((ours.time or 0) - (theirs.time or 0)) <= _SAME_MOMENT_MS
        if are_timed and self._trusts_times:
            return at_same_time
        if theirs.role == "user":
            return at_same_time or self._prompt_fits(thread, index, stored, are_timed)
        if thread.reached < 0:
            return not thread.is_in_new_turn  # the transcript has lost its beginning
        if self._turns[stored] == self._turns[thread.reached] or theirs.subagent:
            return at_same_time or (stored > thread.reached and not thread.is_in_new_turn)
        # Either this turn's prompt could not be read, or it is another turn that happens to say the same.
        return not thread.is_in_new_turn and (at_same_time or self._is_next(thread, stored))

    def _prompt_fits(self, thread: _Thread, index: int, stored: int, are_timed: bool) -> bool:
        if stored < thread.reached:
            # With no clock, we may have put it out of order. Words recur, but an edit hardly does.
            return not are_timed and self._shares_an_edit(thread, index, stored)
        is_one_timed = (self._stored[stored].time is None) != (self._incoming[index].time is None)
        if is_one_timed and not thread.is_in_new_turn:
            return True  # another source has this turn, and not in the same steps
        return self._goes_on_alike(thread, index, stored) or self._shares_an_edit(thread, index, stored)

    def _shares_an_edit(self, thread: _Thread, index: int, stored: int) -> bool:
        ours = _edits_of_turn(self._stored, thread.stored, stored)
        return not ours.isdisjoint(_edits_of_turn(self._incoming, thread.incoming, index))

    def _is_next(self, thread: _Thread, stored: int) -> bool:
        """Whether only a prompt lies between it and the last match."""
        prompt = _next_after(thread.stored, thread.reached)
        return prompt is not None and _next_after(thread.stored, prompt) == stored

    def _goes_on_alike(self, thread: _Thread, index: int, stored: int) -> bool:
        ours = _next_after(thread.stored, stored)
        theirs = _next_after(thread.incoming, index)
        if ours is None or theirs is None:
            return ours is None
        if self._stored[ours].digest == self._incoming[theirs].digest:
            return True
        return self._begin_alike(ours, theirs)

    def _begin_alike(self, stored: int, index: int) -> bool:
        """Whether one text begins the other. Either may have been read while it was still being written."""
        shorter, longer = sorted((self._stored_text(stored), self._incoming_text(index)), key=len)
        return longer.startswith(shorter)

    def _unfinished(self, thread: _Thread, index: int) -> int | None:
        """Match the next stored message, if one of the two was read while it was still being written."""
        stored = _next_after(thread.stored, thread.reached)
        theirs = self._incoming[index]
        if stored is None or theirs.role == "user":
            return None
        ours = self._stored[stored]
        if ours.role != theirs.role or ours.digest in self._incoming_digests:
            return None
        return stored if self._begin_alike(stored, index) and self._fits(thread, index, stored) else None


def range_covered_by(
    transaction: ReadTransaction, key: int, outlines: Sequence[MessageOutline], transcript: Transcript
) -> MessageRange:
    """Find the stored part that a transcript covers. One that is only an end begins with a stored prompt."""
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


def matching_role(role: str, tool: str | None) -> str:
    """Give a role that tells a prompt, which begins a turn, from the user's answer in the middle of one."""
    return "answer" if role == "user" and tool else role


def insertion_points(
    stored: Sequence[MessageOutline], incoming: Sequence[MessageOutline], matches: Sequence[int | None]
) -> dict[int, list[int]]:
    """Group the new messages by the index of the stored one that they come before."""
    points: dict[int, list[int]] = defaultdict(list)
    run: list[int] = []
    passed = 0
    for index, match in enumerate([*matches, len(stored)]):
        if match is None:
            run.append(index)
            continue
        if run:
            # What the source has lost came first, unless the clock says otherwise.
            is_older = passed < match and _is_before(incoming[run[-1]], stored[passed])
            points[passed if is_older else max(passed, match)] += run
            run = []
        passed = max(passed, match + 1)
    return points


def replaced_by_rewind(
    stored: Sequence[MessageOutline], incoming: Sequence[MessageOutline], matches: Sequence[int | None]
) -> list[int]:
    """List the stored messages that new ones have replaced. A history that merely stops has none."""
    own = [(index, match) for index, match in enumerate(matches) if not incoming[index].subagent]
    last_shared = max((index for index, match in own if match is not None), default=-1)
    reached = max((match for _, match in own if match is not None), default=-1)
    sequel = [incoming[index] for index, _ in own if index > last_shared]
    dropped = [index for index in range(reached + 1, len(stored)) if not stored[index].subagent]
    if not sequel:
        return []
    if sequel[0].role == "user":
        return dropped
    prompts = [index for index in dropped if stored[index].role == "user"]
    return [index for index in dropped if prompts and index >= prompts[0]]


def _edits_of_turn(messages: Sequence[MessageOutline], thread: list[int], prompt: int) -> set[int]:
    following = (messages[thread[at]] for at in range(bisect_right(thread, prompt), len(thread)))
    turn = takewhile(lambda message: message.role != "user", following)
    return {message.digest for message in turn if message.tool_kind == "edit"}


def _next_after(indexes: list[int], index: int) -> int | None:
    following = bisect_right(indexes, index)
    return indexes[following] if following < len(indexes) else None


def _is_before(first: MessageOutline, second: MessageOutline) -> bool:
    return first.time is not None and second.time is not None and first.time < second.time
