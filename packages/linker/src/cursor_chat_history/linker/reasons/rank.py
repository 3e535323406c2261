"""Ranking a conversation's passages as reasons for an edit, by a weighted sum of their signals."""

from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import mul
from typing import NamedTuple

from cursor_chat_history.linker.reasons.passages import Passage, passages_of, terms_of
from cursor_chat_history.linker.reasons.quotes import as_text, at_length, best_sentences, sentences_with
from cursor_chat_history.linker.reasons.signals import Signals, Subject, is_pasted_code, signals_of
from cursor_chat_history.linker.reasons.subject import Subject as FullSubject
from cursor_chat_history.linker.reasons.turns import (
    SpokenMessage,
)
from cursor_chat_history.store import Reason

# Fitted to model-labelled answers (docs/why.md) and rounded. Those had too few choices among items and
# refusals to tell `picked` and `turned_down`, which are set so that a decision outweighs a similarity.
_WEIGHTS = Signals(
    like_lines=2.5,
    like_edit=4,
    like_request=3,
    like_next_step=2,
    like_file=1,
    near_in_turns=2.5,
    near_in_passages=1,
    after_edit=-0.75,
    opens_prompt=1.25,
    by_user=1,
    approved=0.5,
    picked=1,
    turned_down=-2,
    in_plan=0.5,
    explains=0.75,
    length=4,
    narration=-1,
    thinking=-1,
)
_FAR_BEHIND = 3
_UNRELATED = 0.1
_FEWEST_TERMS = 2


class _ScoredPassage(NamedTuple):
    score: float
    passage: Passage
    signals: Signals
    following: "_ScoredPassage | None"
    """The next passage of the conversation."""


class Ranking:
    """The passages that may explain one subject, best first."""

    def __init__(self, messages: Sequence[SpokenMessage], subject: FullSubject) -> None:
        lines = "\n".join([*subject.lines, *subject.around])
        edit = f"{subject.added}\n{subject.removed}"
        self._wanted = terms_of(f"{lines}\n{edit}")
        self._rows = _ranked(messages, Subject(subject.message_number, subject.path, lines, edit))

    def reasons(self, most: int) -> list[Reason]:
        """Quote the best passages that are above the floor."""
        return list(islice(_as_reasons(_near_the_best(self._rows), self._cut), most))

    def passages(self, quoted: Sequence[Reason] = ()) -> Iterator[Reason]:
        """Quote every passage that can be quoted, best first, other than those that repeat `quoted`."""
        rows = (row for row in self._rows if _can_be_quoted(row.passage, row.signals))
        return _as_reasons(rows, self._cut, quoted)

    def chosen(self, ids: Sequence[str]) -> list[Reason]:
        """Quote the passages with these ids, in that order."""
        rows = {_id_of(row.passage): row for row in self._rows}
        return list(_as_reasons((rows[name] for name in ids if name in rows), self._cut))

    def mentioning(self, keywords: Sequence[str], most: int) -> list[Reason]:
        """Quote the passages that have a keyword. The more keywords, the better."""

        def keyword_count(text: str) -> int:
            return sum(keyword.casefold() in text.casefold() for keyword in keywords)

        scored = [row for row in self._rows if keyword_count(row.passage.text)]
        scored.sort(key=lambda row: -keyword_count(row.passage.text))
        quotable = (row for row in scored if _can_be_quoted(row.passage, row.signals))
        return list(islice(_as_reasons(quotable, lambda whole: sentences_with(whole, keyword_count)), most))

    def agreed_to(self) -> Reason | None:
        """Quote what the agent had proposed, if the prompt only told it to go ahead."""
        rows = (row for row in self._rows if row.signals.approved)
        return next(_as_reasons(rows, self._cut), None)

    def _cut(self, whole: str) -> str:
        return best_sentences(whole, self._wanted)


def _id_of(passage: Passage) -> str:
    return f"{crc32(passage.text.encode(errors='replace')):08x}"


def _ranked(messages: Sequence[SpokenMessage], subject: Subject) -> list[_ScoredPassage]:
    """Score every passage, and list them with the best first."""
    scored: list[_ScoredPassage] = []
    for passage, signals in reversed(_with_signals(messages, subject)):
        scored.append(
            _ScoredPassage(sum(map(mul, _WEIGHTS, signals)), passage, signals, scored[-1] if scored else None)
        )
    scored.reverse()
    return sorted(scored, key=lambda row: -row.score)


def _with_signals(messages: Sequence[SpokenMessage], subject: Subject) -> list[tuple[Passage, Signals]]:
    """Cut the messages into passages, and measure each."""
    passages = passages_of(messages)
    if not passages:
        return []
    numbers = [message.number for message in messages]
    before = set(numbers[: numbers.index(subject.message_number)])
    edit_position = sum(passage.message.number in before for passage in passages)
    return list(zip(passages, signals_of(passages, edit_position, subject), strict=True))


def _near_the_best(ranked: list[_ScoredPassage]) -> Iterator[_ScoredPassage]:
    """Leave out what is no reason however poor the rest is, and what is far worse than the best."""
    best = None
    for row in ranked:
        if best is not None and row.score < best - _FAR_BEHIND:
            return
        if _can_be_quoted(row.passage, row.signals) and not _is_about_something_else(row.signals):
            best = row.score if best is None else best
            yield row


def _is_about_something_else(signals: Signals) -> bool:
    similarity = signals.like_lines + signals.like_edit + signals.like_request
    return signals.near_in_turns < 1 and similarity < _UNRELATED


def _can_be_quoted(passage: Passage, signals: Signals) -> bool:
    if signals.turned_down and passage.item:  # it would read as the reverse of what was decided
        return False
    if signals.narration and not (signals.explains or signals.picked or signals.length == 1):
        return False
    if signals.by_user and is_pasted_code(passage.text):
        return False
    if passage.message.role == "notice" and passage.text.endswith(".jsonl"):
        return False  # with a plan, an agent hands over the path of its earlier transcript
    is_answer = passage.speaker == "user" and passage.message.tool
    return bool(is_answer) or len(terms_of(passage.text)) > _FEWEST_TERMS


def _as_reasons(
    ranked: Iterable[_ScoredPassage], cut: Callable[[str], str], quoted: Sequence[Reason] = ()
) -> Iterator[Reason]:
    """Quote the passages that do not repeat one another. `cut` picks the sentences of each."""
    reasons = list(quoted)
    for row in ranked:
        passage = row.passage
        whole = as_text(passage)
        text = cut(whole)
        if text and not any(_repeats(text, reason.text) for reason in reasons):
            reason = Reason(
                text=text, speaker=passage.speaker, message_number=passage.message.number, passage=whole
            )
            reason.passage_id = _id_of(passage)
            reason.at_length = at_length(text, whole, map(as_text, _continuation(row)))
            reasons.append(reason)
            yield reason


def _continuation(row: _ScoredPassage) -> Iterator[Passage]:
    """Give the passages that go on from this one, in the same section."""
    following = row.following
    while following and following.passage.message == row.passage.message:
        if following.passage.is_heading or not _can_be_quoted(following.passage, following.signals):
            return
        if row.passage.item and following.passage.item != row.passage.item:
            return
        yield following.passage
        following = following.following


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > 0.8 * len(terms)
