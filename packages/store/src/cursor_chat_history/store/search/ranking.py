"""From a search's terms to its conversations in order, within a project if there is one."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from heapq import nlargest
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.read.filters import Scope, Search, in_scope, keys_in_scope
from cursor_chat_history.store.read.word_index import Term, is_question, message_lengths
from cursor_chat_history.store.search.candidates import Candidate, CandidateFinder, Hits, Qualified, Totals
from cursor_chat_history.store.sqlite import ReadTransaction, Sql, all_of

_MOST_BY_MEANING_ALONE = 50

# Chosen on the model-labelled searches that docs/search.md tells of.
_SATURATION = 4
_LENGTH_WEIGHT = 0.5
_USUAL_MESSAGES = 60
_BEST_MESSAGE_WEIGHTS = (0.67, 0.4, 0.24)
_AS_PHRASE = 1.5
_SAME_PROJECT = 1.15
_SHORTLIST = 100
_MESSAGES_MEASURED = 10
_PARAGRAPH_CHARACTERS = 600

Verdict: TypeAlias = Literal["good", "weak", "irrelevant"]

# Chosen on the model-labelled searches that docs/search.md tells of.
_WEIGHT_OF_WORDS = 0.2
_GOOD_COVERAGE = 0.4
_LEAST_COVERAGE = 0.3
_MANY_UNKNOWN_WORDS = 0.25
_GOOD_LIKENESS = 0.5
_CHANCE_LIKENESS = 0.28
_MORE_FOR_TENFOLD_MESSAGES = 0.035
_HIGHEST_CHANCE_LIKENESS = 0.46


class Ranked(NamedTuple):
    scores: dict[int, float]
    """By conversation, the best first."""
    verdict: Verdict
    hits: list[Hits]
    phrase: Hits
    elsewhere: int | None = None
    """How many conversations qualify outside the project."""


class Similarity(NamedTuple):
    """How like a query one conversation is in meaning. Both figures are cosines."""

    score: float
    of_best_passage: float
    message_id: int
    """Of that passage."""


class Ranker:
    def __init__(
        self,
        transaction: ReadTransaction,
        search: Search,
        words: list[Term],
        keywords: list[Term],
        likenesses: Mapping[int, Similarity],
    ) -> None:
        self._transaction = transaction
        self._finder = CandidateFinder(transaction, search, words, keywords)
        self._likenesses = likenesses
        self._asks = is_question(search.query) and not (keywords or search.like_pattern)
        self._totals = transaction.only(
            Totals, "SELECT count(*) AS conversations, total(message_count) AS messages FROM conversations"
        )
        self._least_likeness = min_similarity(self._totals)

    def within(self, condition: Sql, scope: Scope | None) -> Ranked:
        everywhere = self._finder.find(condition)
        if scope is None:
            return self._ranked(everywhere, condition)
        inside = keys_in_scope(self._transaction, scope, everywhere.candidates)
        outside = {key: row for key, row in everywhere.candidates.items() if key not in inside}
        scoped = all_of([condition, in_scope(self._transaction, scope)])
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
        weights = message_weights(key, ranked.hits, ranked.phrase, self._totals)
        likeness = self._likenesses.get(key)
        if likeness and likeness.of_best_passage >= self._least_likeness:
            weights[likeness.message_id] = max(weights.values(), default=1)
        return weights

    def _ranked(self, qualified: Qualified, condition: Sql) -> Ranked:
        is_whole = bool(qualified.candidates) and not qualified.is_partial
        phrase = self._finder.phrase() if is_whole else Hits([])
        lengths = partial(message_lengths, self._transaction)
        scores, coverage = rank(qualified.candidates, qualified.hits, phrase, self._totals, lengths)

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


class Ranking(NamedTuple):
    scores: dict[int, float]
    """By conversation, the best first."""
    coverage: float
    """How much of the query the best message holds, from 0 to 1. Rare words count most."""


def message_weights(key: int, terms: Sequence[Hits], phrase: Hits, totals: Totals) -> dict[int, float]:
    """Weigh each of a conversation's messages by how much it holds of what was asked."""
    weights: dict[int, float] = {}
    for hits in terms:
        weight = hits.rarity_in_messages(totals)
        for id_ in hits.within(key):
            weights[id_] = weights.get(id_, 0) + weight
    for id_ in phrase.within(key):
        weights[id_] = weights.get(id_, 0) * _AS_PHRASE
    return weights


def rank(
    candidates: Mapping[int, Candidate],
    terms: Sequence[Hits],
    phrase: Hits,
    totals: Totals,
    lengths: Callable[[list[int]], Mapping[int, int]],
) -> Ranking:
    """Score the candidates, and give the best first. `lengths` gives the sizes of messages by their ids."""
    scores = dict.fromkeys(candidates, 0.0)
    damping = {
        key: _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * candidate.message_count / _USUAL_MESSAGES)
        for key, candidate in candidates.items()
    }
    for hits in terms:
        weight = hits.rarity(totals) * (_SATURATION + 1)
        for key, count in hits.counts.items():
            if key in scores:
                scores[key] += weight * count / (count + damping[key])

    def order(key: int) -> tuple[float, int, int]:
        candidate = candidates[key]
        return (
            scores[key] * (_SAME_PROJECT if candidate.is_near else 1),
            candidate.is_near,
            candidate.updated_at,
        )

    shortlist = sorted(scores, key=lambda key: (key in phrase.counts, order(key)), reverse=True)[:_SHORTLIST]
    weights = {key: _heaviest(message_weights(key, terms, phrase, totals)) for key in shortlist}
    sizes = lengths([id_ for heaviest in weights.values() for id_ in heaviest])
    most_held = 0.0
    for key, heaviest in weights.items():
        held = sorted(
            (weight * _closeness(sizes.get(id_, 0)) for id_, weight in heaviest.items()), reverse=True
        )
        scores[key] += sum(map(mul, _BEST_MESSAGE_WEIGHTS, held))
        most_held = max([most_held, *held[:1]])
    asked = sum(hits.rarity_in_messages(totals) for hits in terms)
    ordered = {key: scores[key] for key in sorted(scores, key=order, reverse=True)}
    return Ranking(ordered, most_held / asked if asked else 1)


def _heaviest(weights: Mapping[int, float]) -> dict[int, float]:
    return {id_: weights[id_] for id_ in nlargest(_MESSAGES_MEASURED, weights, weights.__getitem__)}


def _closeness(length: int) -> float:
    """Words that share a paragraph are together. Those that share a ten-page plan hardly are."""
    return 1 / (1 + math.log10(max(1, length / _PARAGRAPH_CHARACTERS)))


def fused(
    by_words: Mapping[int, float], likenesses: Mapping[int, Similarity], keys: Collection[int]
) -> dict[int, float]:
    """Score these conversations, the best first. One that is not indexed yet goes by its words alone."""
    best_words = max(by_words.values(), default=0) or 1
    best_likeness = max((likenesses[key].score for key in keys if key in likenesses), default=0)
    scores = {}
    for key in keys:
        words = by_words.get(key, 0) / best_words
        likeness = likenesses[key].score if key in likenesses else words * best_likeness
        scores[key] = likeness + _WEIGHT_OF_WORDS * words
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))


def min_similarity(totals: Totals) -> float:
    """Give the likeness that tells anything. The more passages there are, the closer one comes by chance."""
    by_chance = _CHANCE_LIKENESS + _MORE_FOR_TENFOLD_MESSAGES * math.log10(1 + totals.messages)
    return min(by_chance, _HIGHEST_CHANCE_LIKENESS)


def verdict_on(
    words: Sequence[Hits], coverage: float, best_likeness: float | None, totals: Totals
) -> Verdict:
    """Judge a question that no short message answers in full. There is no likeness without the index."""
    unknown = sum(
        not hits.ids for hits in words
    )  # a subject that was never touched has words that nobody said
    if (coverage >= _GOOD_COVERAGE and not unknown) or (best_likeness or 0) >= _GOOD_LIKENESS:
        return "good"
    if coverage >= _LEAST_COVERAGE:
        return "weak"
    if best_likeness is None:
        return "irrelevant" if unknown >= _MANY_UNKNOWN_WORDS * len(words) else "weak"
    needed = min_similarity(totals) if unknown else _CHANCE_LIKENESS
    return "weak" if best_likeness >= needed else "irrelevant"
