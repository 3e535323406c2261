"""Narrowing all that was said down to the few passages that are worth measuring closely."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.linker.reasons.dialogue import Dialogue
from cursor_chat_history.linker.reasons.likeness import Likeness, Vocabulary
from cursor_chat_history.linker.reasons.passages import (
    Passage,
    names_in,
    passages_of,
    passages_of_commit,
    terms_of,
)
from cursor_chat_history.linker.reasons.subject import CommitMessage, EarlierTry, Subject
from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.store.patterns import lazy_regex

_LENGTH = 48
_FEWEST_TERMS = 3
_REPEATS_OF_BOILERPLATE = 6
_FULL_LENGTH = 200
_CODE_SPAN = lazy_regex(r"`[^`]*`")
_CODE_MARK = lazy_regex(r"[{};=|\[\]]|\w\(")
_PLAIN_WORD = lazy_regex(r"(?<![^\s*(])[^\W\d_]+(?:['’-]\w+)?(?=[*,.:;!?)，。]*(?:\s|$))|[^\W\x00-\u2fff]")
_FEWEST_CODE_MARKS = 8


class Standing(NamedTuple):
    """What speaks for a passage as the reason for an edit, whichever of its lines are asked about."""

    near_in_turns: float
    """How near it is to the request, from 0 to 1."""
    near_in_passages: float
    """How near it is to the edit, from 0 to 1."""
    head_start: float
    factor: float
    """Its promise is its likeness to the lines plus `head_start`, times this."""


class Sources:
    """The passages of a conversation and then of a commit's message, with all that no line changes."""

    def __init__(self, messages: Sequence[SpokenMessage], commit: CommitMessage | None) -> None:
        self.passages = passages_of(messages)
        self.said_count = len(self.passages)
        """How many of the passages are the conversation's."""
        if commit:
            self.passages += passages_of_commit(f"{commit.subject}\n\n{commit.body}")
        self.terms = [terms_of(passage.text) for passage in self.passages]
        self.vocabulary = Vocabulary(self.terms)
        self.message_sizes = Counter(passage.message.number for passage in self.passages)
        repeats = Counter(self.terms)
        self._quotable = [
            index
            for index, (passage, terms) in enumerate(zip(self.passages, self.terms, strict=True))
            if _could_be_a_reason(passage, terms, repeats[terms])
        ]
        self._standings: dict[int, dict[int, Standing]] = {}
        self._order = {message.number: index for index, message in enumerate(messages)}
        self._edits = [index for index, message in enumerate(messages) if message.is_edit]
        self._dialogues: dict[int, Dialogue] = {}

    def count_before(self, message_number: int) -> int:
        """Count the passages that were said before a message."""
        return bisect_left(
            self.passages,
            self._order.get(message_number, 0),
            hi=self.said_count,
            key=lambda passage: self._order[passage.message.number],
        )

    def edits_before(self, message_number: int) -> int:
        """Count the edits that were made before a message."""
        return bisect_left(self._edits, self._order.get(message_number, 0))

    def dialogue(self, turn: int) -> Dialogue:
        """Tell how the conversation's passages were answered, as seen from a turn."""
        if turn not in self._dialogues:
            self._dialogues[turn] = Dialogue(self.passages[: self.said_count], turn)
        return self._dialogues[turn]

    def standings(self, edit_position: int, turn: int) -> dict[int, Standing]:
        """Give the standing of each passage that could be anybody's reason, by its index."""
        own = self._standings.get(edit_position)
        if own is None:
            dialogue = self.dialogue(turn)
            own = {index: self.standing(index, edit_position, dialogue) for index in self._quotable}
            self._standings = {edit_position: own}  # the questions about one edit come together
        return own

    def standing(self, index: int, edit_position: int, dialogue: Dialogue) -> Standing:
        """Tell how near a passage is to an edit. The commit's message is as near as any turn."""
        passage = self.passages[index]
        in_turns = 1.0
        in_passages = 0.5
        if index < self.said_count:
            in_passages = 1 / (1 + math.log1p(abs(index - edit_position + 0.5)))
            if passage.turn < dialogue.request_turn and index not in dialogue.picked:
                in_turns = 1 / (1 + dialogue.request_turn - passage.turn)
        head_start = 0.1 * in_turns + 0.3 * in_passages
        return Standing(in_turns, in_passages, head_start, (0.4 + in_turns) * (0.3 + fullness(passage.text)))


class Shortlist:
    """The passages that are nearest to a subject, in their words and in the conversation."""

    def __init__(
        self,
        messages: Sequence[SpokenMessage],
        subject: Subject,
        only: Callable[[Passage], bool] | None = None,
    ) -> None:
        self.subject = subject
        self.sources = _sources(tuple(messages), subject.commit)
        self.edit_position = self.sources.count_before(subject.message_number)
        """How many passages come before the edit."""
        turn = self.sources.passages[max(0, self.edit_position - 1)].turn if self.sources.said_count else 0
        self.dialogue = self.sources.dialogue(turn)
        near = terms_of("\n".join([*subject.lines, *subject.around]))
        edit = terms_of(f"{subject.added}\n{subject.removed}")
        aim = terms_of(f"{self.dialogue.request}\n{subject.commit.subject if subject.commit else ''}")
        self._alike = Likeness(self.sources.vocabulary, [(2, near), (2, edit), (1, aim)])
        for_earlier_try = self._said_for(subject.earlier_try) if subject.earlier_try else set()
        neighbours = "\n".join(set(subject.around).difference(subject.lines))
        self.own_names = names_in("\n".join(subject.lines)) - names_in(neighbours)
        """The names of the lines that their neighbours lack."""
        self.carried_out = self.dialogue.carried_out(self.own_names)
        """The passages of the item that the lines evidently come from."""
        unpicked = self.dialogue.unpicked - self.carried_out
        # Each of these would read as the reverse of what was decided or found.
        self._overruled = self.dialogue.refused | unpicked | self.dialogue.corrected | for_earlier_try
        self._standings = self.sources.standings(self.edit_position, turn)
        allowed = [index for index in self._standings if index not in self._overruled]
        if only:
            allowed = [index for index in allowed if only(self.sources.passages[index])]
        self.indexes = sorted(allowed, key=self.promise, reverse=True)[:_LENGTH]
        """Those of the passages on the list, the most promising first."""

    def can_be_quoted(self, index: int) -> bool:
        """Tell whether a passage could be anybody's reason."""
        return index in self._standings and index not in self._overruled

    def _said_for(self, earlier: EarlierTry) -> set[int]:
        """Find the passages that argued for an earlier try. The problem that it was for may still hold."""
        before = self.sources.passages[: self.sources.count_before(earlier.message_number)]
        if not before:
            return set()
        if not earlier.code:  # the agent's last words before an edit say what it is for
            last = before[-1]
            return {
                index
                for index, passage in enumerate(before)
                if passage.message == last.message and last.speaker != "user"
            }
        tried, kept = terms_of(earlier.code), terms_of(self.subject.added)
        lost, new = tried - kept, kept - tried
        terms = self.sources.terms
        return {
            index
            for index, passage in enumerate(before)
            if passage.turn == before[-1].turn and terms[index] & lost and not terms[index] & new
        }

    def promise(self, index: int) -> float:
        """Guess cheaply how likely a passage is to be on the subject."""
        standing = self.standing(index)
        return (self._alike[index] + standing.head_start) * standing.factor

    def standing(self, index: int) -> Standing:
        return self._standings.get(index) or self.sources.standing(index, self.edit_position, self.dialogue)


@lru_cache(maxsize=8192)
def fullness(text: str) -> float:
    """Tell how much a text says, from 0 to 1. Pasted code and logs are long, but have few plain words."""
    words = sum(len(word) + 1 for word in _PLAIN_WORD.findall(text[: _FULL_LENGTH * 2]))
    length = min(max(len(text), words), _FULL_LENGTH)
    if words * 4 < min(len(text), _FULL_LENGTH * 2):
        length = words // 2
    return math.log1p(length / 20) / math.log1p(_FULL_LENGTH / 20)


@lru_cache(maxsize=8)  # the edits of one turn share theirs
def _sources(messages: tuple[SpokenMessage, ...], commit: CommitMessage | None) -> Sources:
    return Sources(messages, commit)


def _could_be_a_reason(passage: Passage, terms: frozenset[str], repeats: int) -> bool:
    if repeats >= _REPEATS_OF_BOILERPLATE:  # as in a log, or in every subagent's brief
        return False
    if passage.speaker == "user" and _is_pasted_code(passage.text):
        return False
    if passage.message.role == "notice" and passage.text.endswith(".jsonl"):
        return False  # with a plan, an agent hands over the path of its earlier transcript
    is_answer = passage.speaker == "user" and passage.message.tool
    return bool(is_answer) or len(terms) >= _FEWEST_TERMS


@lru_cache(maxsize=2048)
def _is_pasted_code(text: str) -> bool:
    """Tell whether a text is code that was pasted without a fence, such as the listing in a test's output."""
    marks = len(_CODE_MARK.findall(_CODE_SPAN.sub("", text)))
    return marks >= max(_FEWEST_CODE_MARKS, len(text) / 40)
