"""Ranking passages as the reasons for some lines, and telling where the reasons end."""

from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.reasons.model import Chances, Model, fitted_model
from cursor_chat_history.linker.reasons.passages import Passage, terms_of
from cursor_chat_history.linker.reasons.quotes import as_text, at_length, best_sentences, sentences_with
from cursor_chat_history.linker.reasons.shortlist import Shortlist
from cursor_chat_history.linker.reasons.signals import Measurer, Signals
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.store import Reason

_WORTH_OF_THE_SUBJECT = 0.4
"""What a passage that is only on the subject is worth, where a reason is worth 1."""
_WORTH_OF_THE_NUMBER = 0.25
_WORTH_OF_A_SECOND_CHANCE = 2
_PLAINLY_TELLS_WHY = 0.8
_VERY_LIKELY = 0.65
_ONLY_DESCRIBES = 0.5
_NEARLY_AS_GOOD = 0.6
_LIKELY_BEFORE = 0.42
_PERHAPS_A_FAULT = 0.17
_MOSTLY = 0.8


class _Ranked(NamedTuple):
    position: int
    """Its index among the sources' passages."""
    chances: Chances
    signals: Signals

    @property
    def worth(self) -> float:
        return self.chances.reason + _WORTH_OF_THE_SUBJECT * self.chances.subject

    @property
    def worth_as_first(self) -> float:
        """The first quote must above all be a reason, and best of all one for the lines' own number."""
        return self.worth + self.chances.reason + _WORTH_OF_THE_NUMBER * self.signals.has_own_number

    def worth_after(self, first: "_Ranked") -> float:
        """A further quote should be on the subject. The less sure the first is, the more a reason counts."""
        is_only_reason = self.chances.reason * (1 - first.chances.reason)
        return self.chances.reason + self.chances.subject + _WORTH_OF_A_SECOND_CHANCE * is_only_reason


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
        self._measurer = Measurer(self._list)
        self._passages = self._list.sources.passages
        self._wanted = terms_of("\n".join([*subject.lines, *subject.around]))
        self._rows = sorted(self._weighed(self._list.indexes), key=lambda row: -row.worth)

    def reasons(self, most: int) -> list[Reason]:
        """Quote the best passages that are above the floor. There may be none."""
        floors = self._model.floors
        rows = list(filter(self._has_a_bearing, self._rows))
        likely = (row for row in rows if row.chances.reason >= floors.reason)
        first = max(likely, key=lambda row: row.worth_as_first, default=None)
        if first is None:
            return []
        further = [row for row in rows if row is not first and row.worth_after(first) >= floors.further]
        further.sort(key=lambda row: -row.worth_after(first))
        quotes = list(islice(self._quoted([self._own_item_or(first), *further]), most))
        quotes[1:] = sorted(quotes[1:], key=lambda quote: -quote.likelihood)
        return self._with_problem_first(quotes)

    def passages(self, quoted: Sequence[Reason] = ()) -> Iterator[Reason]:
        """Quote every passage, best first, other than those that repeat one of `quoted`."""
        return self._quoted(self._rows, quoted)

    def chosen(self, ids: Sequence[str]) -> list[Reason] | None:
        """Quote the passages with these ids, in that order. None if not one of them is still to be found."""
        indexes = {_id_of(passage): index for index, passage in enumerate(self._passages)}
        found = [indexes[name] for name in ids if name in indexes]
        if ids and not found:
            return None
        return [reason.model_copy(update={"likelihood": 1}) for reason in self._quoted(self._weighed(found))]

    def by_count(self, count_in: Callable[[str], int], most: int) -> list[Reason]:
        """Quote the passages, and the sentences of each, that have the most of what is counted."""
        rows = sorted(self._rows, key=lambda row: -count_in(self._passages[row.position].text))
        return list(islice(self._quoted(rows, cut=lambda whole: sentences_with(whole, count_in)), most))

    def agreed_to(self) -> Reason | None:
        """Quote what the agent had proposed, if the prompt only told it to go ahead."""
        dialogue = self._list.dialogue
        if not dialogue.is_go_ahead:
            return None
        own_item = (self._list.carried_out - dialogue.refused) & (dialogue.picked | dialogue.approved)
        proposal = filter(self._list.can_be_quoted, sorted(own_item or dialogue.picked or dialogue.approved))
        return next(self._quoted(self._weighed(nlargest(1, proposal, key=self._list.promise))), None)

    def _weighed(self, indexes: Iterable[int]) -> Iterator[_Ranked]:
        for index in indexes:
            passage = self._passages[index]
            if self._list.subject.quotes_commit or passage.speaker != "commit":
                signals = self._measurer.measure(index)
                yield _Ranked(index, self._model.chances(passage.text, signals), signals)

    def _has_a_bearing(self, row: _Ranked) -> bool:
        """Tell whether more than its position ties a passage to the lines. Agents remark on all they see."""
        passage = self._passages[row.position]
        signals = row.signals
        if signals.has_own_number:
            return True
        if passage.is_listed and signals.has_neighbours_number and not signals.like_lines:
            return False  # it is another line's item
        if not signals.shares_no_word or signals.approved or passage.speaker in ("user", "plan"):
            return True
        if row.chances.reason >= _VERY_LIKELY:
            return True  # a cause is often told in the world's words, and not in the code's
        return self._model.wording(passage.text).tells_why >= _PLAINLY_TELLS_WHY

    def _own_item_or(self, best: _Ranked) -> _Ranked:
        """Give the item that names these very lines, if the best passage is another item of the same list.

        The items of a list of findings are all reasons, each for its own lines, however briefly it is put.
        """
        passage = self._passages[best.position]
        if not passage.is_listed or best.signals.like_own_words or best.signals.has_own_number:
            return best
        for row in self._rows:
            other = self._passages[row.position]
            is_beside = other.is_listed and (other.message, other.heading) == (
                passage.message,
                passage.heading,
            )
            if is_beside and (row.signals.names_own or row.signals.has_own_number):
                return row._replace(chances=row.chances._replace(reason=best.chances.reason))
        return best

    def _with_problem_first(self, reasons: list[Reason]) -> list[Reason]:
        """Put the problem before a quote that only tells of its fix, if it is nearly as likely a reason."""
        if not reasons or self._model.wording(reasons[0].text).describes < _ONLY_DESCRIBES:
            return reasons
        least = reasons[0].likelihood * _NEARLY_AS_GOOD
        return sorted(reasons, key=lambda reason: not (reason.before_change and reason.likelihood >= least))

    def _quoted(
        self, rows: Iterable[_Ranked], quoted: Sequence[Reason] = (), cut: Callable[[str], str] | None = None
    ) -> Iterator[Reason]:
        """Quote the passages that do not repeat one another. `cut` picks the sentences of each."""
        texts = [reason.text for reason in quoted]
        for index, chances, _ in rows:
            passage = self._passages[index]
            whole = as_text(passage)
            text = cut(whole) if cut else best_sentences(whole, self._wanted, self._model)
            if not text or any(_repeats(text, other) for other in texts):
                continue
            texts.append(text)
            # A request for these lines comes before them too, but states no fault.
            states_fault = self._model.wording(text).states_fault
            is_before = chances.before_change >= _LIKELY_BEFORE and states_fault >= _PERHAPS_A_FAULT
            if passage.speaker == "user" and index >= self._list.edit_position:
                is_before = False  # they are looking at the new code
            yield Reason(
                text=text,
                speaker=passage.speaker,
                message_number=passage.message.number or None,
                before_change=is_before or None,
                likelihood=chances.reason,
                passage_id=_id_of(passage),
                passage=whole,
                at_length=at_length(text, whole, map(as_text, self._continuation(index))),
            )

    def _continuation(self, index: int) -> Iterator[Passage]:
        """Give the passages that go on from this one, in the same section."""
        first = self._passages[index]
        for later, passage in enumerate(islice(self._passages, index + 1, None), start=index + 1):
            if passage.message != first.message or passage.is_heading or not self._list.can_be_quoted(later):
                return
            if first.item and passage.item != first.item:
                return
            yield passage


def describes_earlier_code(text: str) -> bool:
    """Tell by its words alone whether a quote, such as a teammate's, describes the code as it was before."""
    return fitted_model().wording(text).states_fault >= _LIKELY_BEFORE


def _id_of(passage: Passage) -> str:
    return f"{crc32(passage.text.encode(errors='replace')):08x}"


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > _MOSTLY * len(terms)
