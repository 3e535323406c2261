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

from cursor_chat_history.store.schema.message_ids import NUMBER_BITS, message_id, number_of

_SATURATION, _LENGTH_WEIGHT, _USUAL_MESSAGES = 1.2, 0.5, 60
_TOGETHER, _IN_TITLE, _AS_PHRASE, _SAME_PROJECT = 2.0, 1.0, 1.5, 1.15
_SHORTLIST, _BEST_MESSAGES, _PARAGRAPH_CHARACTERS = 100, 3, 600


class Candidate(NamedTuple):
    message_count: int
    inherited_count: int
    updated_at: int
    is_near: bool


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


def is_only_copied(key: int, candidate: Candidate, terms: Sequence[Hits]) -> bool:
    """A fork is not found for words that it merely inherited."""
    numbers = [number_of(id_) for hits in terms for id_ in hits.within(key)]
    return 0 < max(numbers, default=0) <= candidate.inherited_count


def message_weights(key: int, terms: Sequence[Hits], phrase: Hits, total: int) -> dict[int, float]:
    """How much of what was asked each of a conversation's messages holds."""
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
    """Keys with their scores, the best first. `lengths` gives the sizes of messages, by their ids."""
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

    def order(key: int) -> tuple[float, bool, int]:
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
        scores[key] += _TOGETHER * max(close.values(), default=0) + _IN_TITLE * close.get(
            message_id(key, 0), 0
        )
    return [(key, scores[key]) for key in sorted(scores, key=order, reverse=True)]


def _best(key: int, weights: Mapping[int, float]) -> dict[int, float]:
    heading = [message_id(key, 0)] if message_id(key, 0) in weights else []
    return {id_: weights[id_] for id_ in nlargest(_BEST_MESSAGES, weights, weights.__getitem__) + heading}


def _closeness(length: int) -> float:
    """Words that share a paragraph are together. Those that share a ten-page plan hardly are."""
    return 1 / (1 + math.log10(max(1, length / _PARAGRAPH_CHARACTERS)))
