"""How alike a passage is to some code or to other words, by the terms that they share."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain

_PASSAGES_ASSUMED = 30  # or in a short chat no word would count as rare
_WEIGHT_OF_UNSAID = 0.3  # code has many words that nobody would say


class Vocabulary:
    """The terms of some passages, each weighed by how few of them have it."""

    def __init__(self, passages: Sequence[frozenset[str]]) -> None:
        counts = Counter(chain.from_iterable(passages))
        size = len(passages) + _PASSAGES_ASSUMED
        by_count = {count: math.log(1 + size / (count + 1)) for count in set(counts.values())}
        self._rarest = math.log(1 + size)
        self.passages = passages
        self.weights = {term: by_count[count] for term, count in counts.items()}
        self._totals = [self._weight(terms) + self._rarest for terms in passages]
        self.scales = [1 / math.sqrt(total + self._rarest) for total in self._totals]
        """By how much each passage's shared terms count. Length earns nothing, nor one word much."""

    def like(self, terms: frozenset[str]) -> "Likeness":
        """Tell how alike each passage is to these terms, from 0 to 1."""
        return Likeness(self, [(1, terms)])

    def similarity(self, passage: frozenset[str], other: frozenset[str]) -> float:
        """Tell the same of a passage that has other terms than its own."""
        shared = passage & other
        if not shared:
            return 0
        return self._weight(shared) / math.sqrt((self.total(passage) + self._rarest) * self.total(other))

    def share_in(self, index: int, other: frozenset[str]) -> float:
        """Tell how much of a passage the other terms cover, from 0 to 1."""
        return self._weight(self.passages[index] & other) / self._totals[index]

    def coverage_of(self, terms: frozenset[str]) -> Callable[[int], float]:
        """Give what tells, by a passage's index, how much of these terms it covers, from 0 to 1."""
        total = self.total(terms)
        return lambda index: self._weight(self.passages[index] & terms) / total

    def rarest_shared(self, other: frozenset[str], index: int) -> float:
        """Tell how rare the rarest term is that a passage shares with the others, from 0 to 1."""
        return max(map(self.weights.__getitem__, self.passages[index] & other), default=0) / self._rarest

    def total(self, terms: Collection[str]) -> float:
        """Weigh all of some terms, whether or not anybody said them."""
        known = self.weights.keys() & terms
        return self._weight(known) + self._rarest * (1 + _WEIGHT_OF_UNSAID * (len(terms) - len(known)))

    def _weight(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.weights.__getitem__, terms))  # exact, so a set's order cannot break a tie


class Likeness(dict[int, float]):
    """By a passage's index, the sum of its likenesses to some sets of terms, each times its factor.

    Each is worked out when it is first asked for.
    """

    def __init__(self, vocabulary: Vocabulary, others: Iterable[tuple[float, frozenset[str]]]) -> None:
        self._vocabulary = vocabulary
        self._worth: dict[str, float] = {}
        for factor, terms in others:
            scale = factor / math.sqrt(vocabulary.total(terms))
            for term in vocabulary.weights.keys() & terms:
                self._worth[term] = self._worth.get(term, 0) + scale * vocabulary.weights[term]
        self._wanted = frozenset(self._worth)

    def __missing__(self, index: int) -> float:
        shared = self._vocabulary.passages[index] & self._wanted
        worth = math.fsum(map(self._worth.__getitem__, shared)) if shared else 0
        self[index] = alike = worth * self._vocabulary.scales[index]
        return alike
