"""From a search's terms to its conversations in order, within a project if there is one."""

from collections.abc import Mapping
from functools import partial
from heapq import nlargest
from typing import NamedTuple

from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.sql import Sql, all_of
from cursor_chat_history.store.search import ranking
from cursor_chat_history.store.search.candidates import CandidateFinder, Qualified
from cursor_chat_history.store.search.matching import message_lengths
from cursor_chat_history.store.search.ranking import Hits, Totals
from cursor_chat_history.store.search.relevance import Likeness, Verdict, fused, least_likeness, verdict_on
from cursor_chat_history.store.search.request import Scope, Search
from cursor_chat_history.store.search.scope import in_scope, keys_in_scope
from cursor_chat_history.store.search.terms import Term, is_question

_MOST_BY_MEANING_ALONE = 50


class Ranked(NamedTuple):
    scores: dict[int, float]
    """By conversation, the best first."""
    verdict: Verdict
    hits: list[Hits]
    phrase: Hits
    elsewhere: int | None = None
    """How many conversations qualify outside the project."""


class Ranker:
    def __init__(
        self,
        reading: Reading,
        search: Search,
        words: list[Term],
        keywords: list[Term],
        likenesses: Mapping[int, Likeness],
    ) -> None:
        self._reading = reading
        self._finder = CandidateFinder(reading, search, words, keywords)
        self._likenesses = likenesses
        self._asks = is_question(search.query) and not (keywords or search.like_pattern)
        self._totals = reading.only(
            Totals, "SELECT count(*) AS conversations, total(message_count) AS messages FROM conversations"
        )
        self._least_likeness = least_likeness(self._totals)

    def within(self, condition: Sql, scope: Scope | None) -> Ranked:
        everywhere = self._finder.find(condition)
        if scope is None:
            return self._ranked(everywhere, condition)
        inside = keys_in_scope(self._reading, scope, everywhere.candidates)
        outside = {key: row for key, row in everywhere.candidates.items() if key not in inside}
        scoped = all_of([condition, in_scope(self._reading, scope)])
        here = everywhere._replace(candidates={key: everywhere.candidates[key] for key in inside})
        if outside and not inside and not everywhere.is_partial:
            here = self._finder.find(scoped)  # only other projects have it all, and this one may have a part
        ranked = self._ranked(here, scoped)
        if (
            ranked.verdict == "irrelevant"
            and outside
            and self._ranked(everywhere, condition).verdict == "irrelevant"
        ):
            outside = {}
        return ranked._replace(elsewhere=len(outside))

    def quotable(self, key: int, ranked: Ranked) -> dict[int, float]:
        """Weigh a conversation's messages as excerpts. The one most alike in meaning is among the best."""
        weights = ranking.message_weights(key, ranked.hits, ranked.phrase, self._totals)
        likeness = self._likenesses.get(key)
        if likeness and likeness.of_best_passage >= self._least_likeness:
            weights[likeness.message_id] = max(weights.values(), default=1)
        return weights

    def _ranked(self, qualified: Qualified, condition: Sql) -> Ranked:
        is_whole = bool(qualified.candidates) and not qualified.is_partial
        phrase = self._finder.phrase() if is_whole else Hits([])
        lengths = partial(message_lengths, self._reading)
        scores, coverage = ranking.rank(qualified.candidates, qualified.hits, phrase, self._totals, lengths)

        best_likeness = None
        if self._likenesses:
            alike = [] if is_whole and not self._asks else self._most_alike(condition)
            scores = fused(scores, self._likenesses, list(dict.fromkeys([*scores, *alike])))
            known = (self._likenesses[key].of_best_passage for key in scores if key in self._likenesses)
            best_likeness = max(known, default=None)

        verdict: Verdict = "good"
        if qualified.is_partial:
            verdict = (
                verdict_on(qualified.hits, coverage, best_likeness, self._totals) if self._asks else "weak"
            )
        return Ranked({} if verdict == "irrelevant" else scores, verdict, qualified.hits, phrase)

    def _most_alike(self, condition: Sql) -> list[int]:
        close = [
            key
            for key, likeness in self._likenesses.items()
            if likeness.of_best_passage >= self._least_likeness
        ]
        passing = self._finder.among(condition, close, [])
        return nlargest(_MOST_BY_MEANING_ALONE, passing, lambda key: self._likenesses[key].score)
