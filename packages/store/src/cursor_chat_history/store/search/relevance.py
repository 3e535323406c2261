"""Joining the ranking by words to that by meaning, and judging whether the best of them is any good."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.search.ranking import Hits, Totals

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


class Likeness(NamedTuple):
    """How like a query one conversation is in meaning. Both figures are cosines."""

    score: float
    of_best_passage: float
    message_id: int
    """Of that passage."""


def fused(
    by_words: Mapping[int, float], likenesses: Mapping[int, Likeness], keys: Collection[int]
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


def least_likeness(totals: Totals) -> float:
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
    needed = least_likeness(totals) if unknown else _CHANCE_LIKENESS
    return "weak" if best_likeness >= needed else "irrelevant"
