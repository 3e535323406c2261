"""The words that a passage shares with some code, or with other words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from cursor_chat_history.store.text import STOP_WORDS, split_names

_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\d_a-zA-Z]")
_NAME = re.compile(r"[A-Za-z]\w*?(?:_[A-Za-z]|[a-z][A-Z])\w*")
_STEM_LENGTH = 5
_LONGEST_READ = 6000
_TEXTS_REMEMBERED = 8192  # one conversation is ranked again for each of its edits


@lru_cache(maxsize=_TEXTS_REMEMBERED)
def terms_of(text: str) -> frozenset[str]:
    """Give the stems of the words and of the parts of names, and each name from code as a whole."""
    text = text[:_LONGEST_READ]
    words = _WORD.findall(split_names(text).lower())
    stems = {word.removesuffix("s")[:_STEM_LENGTH] for word in words if word not in STOP_WORDS}
    names = (word.lower() for word in re.findall(r"\w{6,60}", text) if _NAME.fullmatch(word))
    return frozenset({*stems, *names})


class Vocabulary:
    """Weighs each term by how few of a conversation's passages have it."""

    def __init__(self, passages: Sequence[frozenset[str]]) -> None:
        counts = Counter(chain.from_iterable(passages))
        by_count = {count: math.log(1 + len(passages) / count) for count in set(counts.values())}
        self._weights = defaultdict(float, {term: by_count[count] for term, count in counts.items()})
        self._totals: dict[frozenset[str], float] = {}

    def likeness(self, passage: frozenset[str], other: frozenset[str]) -> float:
        """From 0 to 1. A long passage gets no credit for its length."""
        shared = passage & other
        if not shared:
            return 0
        return self._weight(shared) / math.sqrt(self._total(passage) * self._total(other))

    def _total(self, terms: frozenset[str]) -> float:
        if terms not in self._totals:
            self._totals[terms] = self._weight(terms)
        return self._totals[terms]

    def _weight(self, terms: frozenset[str]) -> float:
        return sum(map(self._weights.__getitem__, terms))
