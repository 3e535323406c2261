"""Ranking passages as the reasons for some lines, and telling where the reasons end."""

from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.reasons.model import Chances, Model, fitted_model
from cursor_chat_history.linker.reasons.passages import Passage, terms_of
from cursor_chat_history.linker.reasons.quotes import as_text, at_length, best_sentences, sentences_with
from cursor_chat_history.linker.reasons.shortlist import Shortlist
from cursor_chat_history.linker.reasons.signals import signals_of
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.store import Reason

_WORTH_OF_THE_SUBJECT = 0.4
"""What a passage that is only on the subject is worth, where a reason is worth 1."""
_NEARLY_AS_GOOD = 0.85
_LIKELY_A_FAULT = 0.25  # to call a lasting reason old does less harm than to call a mended fault present
_SURELY_A_FAULT = 0.6
_MOSTLY = 0.8


class _Ranked(NamedTuple):
    position: int
    """Its index among the sources' passages."""
    chances: Chances

    @property
    def worth(self) -> float:
        return self.chances.reason + _WORTH_OF_THE_SUBJECT * self.chances.subject


class Ranking:
    """The passages that may explain one subject, best first. `only` keeps it to some of them."""

    def __init__(
        self,
        messages: Sequence[SpokenMessage],
        subject: Subject,
        only: Callable[[Passage], bool] | None = None,
        model: Model | None = None,
    ) -> None:
        self._model = model or fitted_model()
        self._list = Shortlist(messages, subject, only)
        self._passages = self._list.sources.passages
        self._wanted = terms_of("\n".join([*subject.lines, *subject.around]))
        rows = [
            _Ranked(index, self._model.chances(self._passages[index].text, signals))
            for index, signals in zip(self._list.indexes, signals_of(self._list), strict=True)
            if subject.quotes_commit or self._passages[index].speaker != "commit"
        ]
        self._rows = sorted(rows, key=lambda row: -row.worth)

    def reasons(self, most: int) -> list[Reason]:
        """Quote the best passages that are above the floor. There may be none."""
        floors = self._model.floors
        likely = (row for row in self._rows if row.chances.reason >= floors.reason)
        first = max(likely, key=lambda row: row.worth + row.chances.reason, default=None)
        if first is None:
            return []
        further = (row for row in self._rows if row is not first and sum(row.chances) >= floors.relevant)
        return _with_problem_first(list(islice(self._quoted([first, *further]), most)))

    def passages(self, quoted: Sequence[Reason] = ()) -> Iterator[Reason]:
        """Quote every passage, best first, other than those that repeat one of `quoted`."""
        return self._quoted(self._rows, quoted)

    def chosen(self, ids: Sequence[str]) -> list[Reason]:
        """Quote the passages with these ids, in that order."""
        certain = Chances(reason=1, subject=0)
        indexes = {_id_of(passage): index for index, passage in enumerate(self._passages)}
        rows = [_Ranked(indexes[name], certain) for name in ids if name in indexes]
        is_allowed = self._list.subject.quotes_commit
        return [reason for reason in self._quoted(rows) if is_allowed or reason.speaker != "commit"]

    def by_count(self, count_in: Callable[[str], int], most: int) -> list[Reason]:
        """Quote the passages, and the sentences of each, that have the most of what is counted."""
        rows = sorted(self._rows, key=lambda row: -count_in(self._passages[row.position].text))
        return list(islice(self._quoted(rows, cut=lambda whole: sentences_with(whole, count_in)), most))

    def agreed_to(self) -> Reason | None:
        """Quote what the agent had proposed, if the prompt only told it to go ahead."""
        dialogue = self._list.dialogue
        if not dialogue.is_go_ahead:
            return None
        proposal = filter(self._list.can_be_quoted, sorted(dialogue.picked or dialogue.approved))
        best = max(proposal, key=self._list.promise, default=None)
        if best is None:
            return None
        return next(self._quoted([_Ranked(best, Chances(reason=0, subject=1))]), None)

    def _quoted(
        self, rows: Iterable[_Ranked], quoted: Sequence[Reason] = (), cut: Callable[[str], str] | None = None
    ) -> Iterator[Reason]:
        """Quote the passages that do not repeat one another. `cut` picks the sentences of each."""
        texts = [reason.text for reason in quoted]
        for index, chances in rows:
            passage = self._passages[index]
            whole = as_text(passage)
            text = cut(whole) if cut else best_sentences(whole, self._wanted, self._model)
            if not text or any(_repeats(text, other) for other in texts):
                continue
            texts.append(text)
            yield Reason(
                text=text,
                speaker=passage.speaker,
                message_number=passage.message.number or None,
                before_change=self._is_before_change(index, text) or None,
                likelihood=chances.reason,
                passage_id=_id_of(passage),
                passage=whole,
                at_length=at_length(text, whole, map(as_text, self._continuation(index))),
            )

    def _is_before_change(self, index: int, text: str) -> bool:
        return describes_earlier_code(text, self._model, is_said_before=index < self._list.edit_position)

    def _continuation(self, index: int) -> Iterator[Passage]:
        """Give the passages that go on from this one, in the same section."""
        first = self._passages[index]
        for later, passage in enumerate(islice(self._passages, index + 1, None), start=index + 1):
            if passage.message != first.message or passage.is_heading or not self._list.can_be_quoted(later):
                return
            if first.item and passage.item != first.item:
                return
            yield passage


def describes_earlier_code(text: str, model: Model | None = None, *, is_said_before: bool = True) -> bool:
    """Tell whether a quote describes the code as it was before the lines that it explains.

    What was said after the edit must read much more like that, to count.
    """
    chance = (model or fitted_model()).wording(text).states_fault
    return chance >= (_LIKELY_A_FAULT if is_said_before else _SURELY_A_FAULT)


def _with_problem_first(reasons: list[Reason]) -> list[Reason]:
    """Put the problem before its fix, if it is nearly as likely to be the reason."""
    least = reasons[0].likelihood * _NEARLY_AS_GOOD if reasons else 0
    return sorted(reasons, key=lambda reason: not (reason.before_change and reason.likelihood >= least))


def _id_of(passage: Passage) -> str:
    return f"{crc32(passage.text.encode(errors='replace')):08x}"


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > _MOSTLY * len(terms)
