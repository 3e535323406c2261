"""Ranking conversations: BM25 over the messages with each term, plus credit for terms found together."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import repeat
from operator import rshift
from typing import NamedTuple

from cursor_chat_history.store.database.message_ids import NUMBER_BITS, message_id, number_of

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5
_USUAL_MESSAGES = 60
_TOGETHER = 2.0
_IN_TITLE = 1.0
_AS_PHRASE = 1.5
_SAME_PROJECT = 1.15
_SHORTLIST = 100
_BEST_MESSAGES = 3
_PARAGRAPH_CHARACTERS = 600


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

    def weight(self, total: int) -> float:
        return math.log(1 + (total - len(self.counts) + 0.5) / (len(self.counts) + 0.5)) + 0.05


def is_only_copied(candidate: Candidate, terms: Sequence[Hits]) -> bool:
    """Tell whether a fork merely inherited the words that were found in it."""
    if not candidate.inherited_count:
        return False
    numbers = [number_of(id_) for hits in terms for id_ in hits.within(candidate.key)]
    return 0 < max(numbers, default=0) <= candidate.inherited_count


def message_weights(key: int, terms: Sequence[Hits], phrase: Hits, total: int) -> dict[int, float]:
    """Weigh each of a conversation's messages by how much it holds of what was asked."""
    weights: dict[int, float] = {}
    for hits in terms:
        weight = hits.weight(total)
        for id_ in hits.within(key):
            weights[id_] = weights.get(id_, 0) + weight
    for id_ in phrase.within(key):
        weights[id_] = weights.get(id_, 0) * _AS_PHRASE
    return weights


def rank(
    candidates: Mapping[int, Candidate],
    terms: Sequence[Hits],
    phrase: Hits,
    total: int,
    lengths: Callable[[list[int]], Mapping[int, int]],
) -> list[tuple[int, float]]:
    """Score the candidates, and give the best first. `lengths` gives the sizes of messages by their ids."""
    scores = dict.fromkeys(candidates, 0.0)
    damping = {
        key: _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * candidate.message_count / _USUAL_MESSAGES)
        for key, candidate in candidates.items()
    }
    for hits in terms:
        weight = hits.weight(total) * (_SATURATION + 1)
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
    weights = {key: _best(key, message_weights(key, terms, phrase, total)) for key in shortlist}
    sizes = lengths([id_ for best in weights.values() for id_ in best])
    for key, best in weights.items():
        close = {id_: weight * _closeness(sizes.get(id_, 0)) for id_, weight in best.items()}
        scores[key] += _TOGETHER * max(close.values(), default=0)
        scores[key] += _IN_TITLE * close.get(message_id(key, 0), 0)
    return [(key, scores[key]) for key in sorted(scores, key=order, reverse=True)]


def _best(key: int, weights: Mapping[int, float]) -> dict[int, float]:
    heading = [message_id(key, 0)] if message_id(key, 0) in weights else []
    return {id_: weights[id_] for id_ in nlargest(_BEST_MESSAGES, weights, weights.__getitem__) + heading}


def _closeness(length: int) -> float:
    """Words that share a paragraph are together. Those that share a ten-page plan hardly are."""
    return 1 / (1 + math.log10(max(1, length / _PARAGRAPH_CHARACTERS)))
