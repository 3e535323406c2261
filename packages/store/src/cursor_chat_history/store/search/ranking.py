"""Putting a search's candidates in order: by their words, and by embeddings where the user has them on."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from heapq import nlargest
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.query import Scope, Search
from cursor_chat_history.store.read.filters import in_scope, keys_in_scope
from cursor_chat_history.store.read.word_index import Term, is_question, message_lengths
from cursor_chat_history.store.search.candidates import Candidate, CandidateFinder, Hits, Matches, Totals
from cursor_chat_history.store.sqlite import ReadTransaction, Sql, all_of

_MOST_BY_SIMILARITY_ALONE = 50

# These and the next were chosen on the model-labelled searches that docs/search.md tells of.
_SATURATION = 4
_LENGTH_WEIGHT = 0.5
_USUAL_MESSAGES = 60
_BEST_MESSAGE_WEIGHTS = (0.67, 0.4, 0.24)
_PHRASE_BOOST = 1.5
_SAME_PROJECT_BOOST = 1.15
_SHORTLIST = 100
_MESSAGES_MEASURED = 10
_PARAGRAPH_CHARACTERS = 600

_WEIGHT_OF_WORDS = 0.2
_GOOD_COVERAGE = 0.4
_LEAST_COVERAGE = 0.3
_MANY_UNKNOWN_WORDS = 0.25
_GOOD_SIMILARITY = 0.5
_CHANCE_SIMILARITY = 0.28
_MORE_FOR_TENFOLD_MESSAGES = 0.035
_HIGHEST_CHANCE_SIMILARITY = 0.46

_Verdict: TypeAlias = Literal["good", "weak", "irrelevant"]


class Similarity(NamedTuple):
    """How close one conversation's embeddings are to a query's. Both figures are cosines."""

    score: float
    of_best_passage: float
    message_id: int
    """The message that has that passage."""


class Ranking(NamedTuple):
    scores: dict[int, float]
    """The score of each conversation, the best first."""
    verdict: _Verdict
    hits: list[Hits]
    phrase: Hits
    elsewhere: int | None = None
    """How many conversations qualify outside the project."""


class Ranker:
    """Ranks the conversations for one search."""

    def __init__(
        self,
        transaction: ReadTransaction,
        search: Search,
        words: list[Term],
        keywords: list[Term],
        similarities: Mapping[int, Similarity],
    ) -> None:
        self._transaction = transaction
        self._finder = CandidateFinder(transaction, search, words, keywords)
        self._similarities = similarities
        self._is_question = is_question(search.query) and not (keywords or search.like_pattern)
        self._totals = transaction.only(
            Totals, "SELECT count(*) AS conversations, total(message_count) AS messages FROM conversations"
        )
        self._min_similarity = _min_similarity_for(self._totals)

    def within(self, condition: Sql, scope: Scope | None) -> Ranking:
        """Rank those that meet the condition and are in the scope, and count those that are outside it."""
        everywhere = self._finder.find(condition)
        if scope is None:
            return self._rank(everywhere, condition)
        inside = keys_in_scope(self._transaction, scope, everywhere.candidates)
        outside = everywhere.candidates.keys() - inside
        scoped = all_of([condition, in_scope(self._transaction, scope)])
        here = everywhere._replace(candidates={key: everywhere.candidates[key] for key in inside})
        if outside and not inside and not everywhere.is_partial:
            here = self._finder.find(scoped)  # only other projects have it all, and this one may have a part
        ranking = self._rank(here, scoped)
        is_irrelevant = ranking.verdict == "irrelevant"
        if is_irrelevant and outside and self._rank(everywhere, condition).verdict == "irrelevant":
            return ranking._replace(elsewhere=0)
        return ranking._replace(elsewhere=len(outside))

    def excerpt_weights(self, key: int, ranking: Ranking) -> dict[int, float]:
        """Weigh a conversation's messages as excerpts. The most similar one is among the best."""
        weights = _message_weights(key, ranking.hits, ranking.phrase, self._totals)
        similarity = self._similarities.get(key)
        if similarity and similarity.of_best_passage >= self._min_similarity:
            weights[similarity.message_id] = max(weights.values(), default=1)
        return weights

    def _rank(self, matches: Matches, condition: Sql) -> Ranking:
        is_whole = bool(matches.candidates) and not matches.is_partial
        phrase = self._finder.phrase() if is_whole else Hits([])
        lengths = partial(message_lengths, self._transaction)
        scores, coverage = _score_by_words(matches.candidates, matches.hits, phrase, self._totals, lengths)

        best_similarity = None
        if self._similarities:
            similar = [] if is_whole and not self._is_question else self._most_similar(condition)
            scores = _fuse_scores(scores, self._similarities, list(dict.fromkeys([*scores, *similar])))
            known = (self._similarities[key].of_best_passage for key in scores if key in self._similarities)
            best_similarity = max(known, default=None)

        verdict: _Verdict = "good"
        if matches.is_partial and self._is_question:
            verdict = _judge_partial_match(matches.hits, coverage, best_similarity, self._totals)
        elif matches.is_partial:
            verdict = "weak"
        return Ranking({} if verdict == "irrelevant" else scores, verdict, matches.hits, phrase)

    def _most_similar(self, condition: Sql) -> list[int]:
        close = [
            key
            for key, similarity in self._similarities.items()
            if similarity.of_best_passage >= self._min_similarity
        ]
        passing = self._finder.among(condition, close, [])
        return nlargest(_MOST_BY_SIMILARITY_ALONE, passing, lambda key: self._similarities[key].score)


def _score_by_words(
    candidates: Mapping[int, Candidate],
    terms: Sequence[Hits],
    phrase: Hits,
    totals: Totals,
    lengths: Callable[[list[int]], Mapping[int, int]],
) -> tuple[dict[int, float], float]:
    """Score the candidates by BM25 and by their best messages, and give the best first.

    Also gives the coverage: how much of the query the best message has, from 0 to 1, with rare words
    counting most. `lengths` gives the sizes of messages by their ids.
    """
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
        boost = _SAME_PROJECT_BOOST if candidate.is_near else 1
        return scores[key] * boost, candidate.is_near, candidate.updated_at

    shortlist = sorted(scores, key=lambda key: (key in phrase.counts, order(key)), reverse=True)[:_SHORTLIST]
    weights = {key: _heaviest(_message_weights(key, terms, phrase, totals)) for key in shortlist}
    sizes = lengths([id_ for heaviest in weights.values() for id_ in heaviest])
    best_weight = 0.0
    for key, heaviest in weights.items():
        adjusted = [weight * _closeness(sizes.get(id_, 0)) for id_, weight in heaviest.items()]
        adjusted.sort(reverse=True)
        scores[key] += sum(map(mul, _BEST_MESSAGE_WEIGHTS, adjusted))
        best_weight = max([best_weight, *adjusted[:1]])
    asked = sum(hits.rarity_in_messages(totals) for hits in terms)
    ordered = {key: scores[key] for key in sorted(scores, key=order, reverse=True)}
    coverage = best_weight / asked if asked else 1
    return ordered, coverage


def _message_weights(key: int, terms: Sequence[Hits], phrase: Hits, totals: Totals) -> dict[int, float]:
    """Weigh each of a conversation's messages by how much it holds of what was asked."""
    weights: dict[int, float] = {}
    for hits in terms:
        weight = hits.rarity_in_messages(totals)
        for id_ in hits.within(key):
            weights[id_] = weights.get(id_, 0) + weight
    for id_ in phrase.within(key):
        weights[id_] = weights.get(id_, 0) * _PHRASE_BOOST
    return weights


def _heaviest(weights: Mapping[int, float]) -> dict[int, float]:
    return {id_: weights[id_] for id_ in nlargest(_MESSAGES_MEASURED, weights, weights.__getitem__)}


def _closeness(length: int) -> float:
    """Discount a long message. Words that share a paragraph are together; in a ten-page plan, hardly."""
    return 1 / (1 + math.log10(max(1, length / _PARAGRAPH_CHARACTERS)))


def _fuse_scores(
    by_words: Mapping[int, float], similarities: Mapping[int, Similarity], keys: Collection[int]
) -> dict[int, float]:
    """Combine words and similarity, the best first. One that is not indexed yet goes by its words alone."""
    best_words = max(by_words.values(), default=0) or 1
    best_similarity = max((similarities[key].score for key in keys if key in similarities), default=0)
    scores = {}
    for key in keys:
        words = by_words.get(key, 0) / best_words
        similarity = similarities[key].score if key in similarities else words * best_similarity
        scores[key] = similarity + _WEIGHT_OF_WORDS * words
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))


def _min_similarity_for(totals: Totals) -> float:
    """Give the least similarity that tells anything. Among more passages, one comes closer by chance."""
    by_chance = _CHANCE_SIMILARITY + _MORE_FOR_TENFOLD_MESSAGES * math.log10(1 + totals.messages)
    return min(by_chance, _HIGHEST_CHANCE_SIMILARITY)


def _judge_partial_match(
    words: Sequence[Hits], coverage: float, best_similarity: float | None, totals: Totals
) -> _Verdict:
    """Judge a question that no short message answers in full. Without embeddings there is no similarity."""
    # A subject that was never touched has words that nobody said.
    unknown = sum(not hits.ids for hits in words)
    if (coverage >= _GOOD_COVERAGE and not unknown) or (best_similarity or 0) >= _GOOD_SIMILARITY:
        return "good"
    if coverage >= _LEAST_COVERAGE:
        return "weak"
    if best_similarity is None:
        return "irrelevant" if unknown >= _MANY_UNKNOWN_WORDS * len(words) else "weak"
    needed = _min_similarity_for(totals) if unknown else _CHANCE_SIMILARITY
    return "weak" if best_similarity >= needed else "irrelevant"
