"""Ranking by words: BM25 over a whole conversation, plus what its best few messages hold of the query."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import repeat
from operator import mul, rshift
from typing import NamedTuple

from cursor_chat_history.store.database.message_ids import NUMBER_BITS, message_id, number_of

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


class Totals(NamedTuple):
    """Of the whole store."""

    conversations: int
    messages: int


class Ranking(NamedTuple):
    scores: dict[int, float]
    """By conversation, the best first."""
    coverage: float
    """How much of the query the best message holds, from 0 to 1. Rare words count most."""


class Candidate(NamedTuple):
    key: int
    message_count: int
    inherited_count: int
    updated_at: int
    is_near: int
    """1 if it is of the project that the search was made in."""


@dataclass
class Hits:
    """The messages that hold one term."""

    ids: Sequence[int]

    def __post_init__(self) -> None:
        self.counts = Counter(map(rshift, self.ids, repeat(NUMBER_BITS)))

    def within(self, key: int) -> Sequence[int]:
        start = bisect_left(self.ids, message_id(key, 0))
        return self.ids[start : start + self.counts.get(key, 0)]

    def rarity(self, totals: Totals) -> float:
        """Among conversations."""
        holders = len(self.counts)
        return math.log(1 + (totals.conversations - holders + 0.5) / (holders + 0.5)) + 0.05

    def rarity_in_messages(self, totals: Totals) -> float:
        """A word that every long conversation has somewhere may still single out a message."""
        return math.log(2 + totals.messages / (len(self.ids) + 1))


def is_only_copied(candidate: Candidate, terms: Sequence[Hits]) -> bool:
    """Tell whether a fork merely inherited the words that were found in it."""
    if not candidate.inherited_count:
        return False
    numbers = [number_of(id_) for hits in terms for id_ in hits.within(candidate.key)]
    return 0 < max(numbers, default=0) <= candidate.inherited_count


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
