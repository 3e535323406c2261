"""The words that a passage shares with some code, or with other words."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from cursor_chat_history.store.text import STOP_WORDS, split_names

_WORD = re.compile(r"[^\W\d_]{3,}|[^\W\d_a-zA-Z]")
_NAME = re.compile(r"[A-Za-z]\w*?(?:_[A-Za-z]|[a-z][A-Z])\w*")
_STEM_LENGTH = 5
_LONGEST_READ = 6000


def terms_of(text: str) -> frozenset[str]:
    """Give the stems of the words and of the parts of names, and each name from code as a whole."""
    text = text[:_LONGEST_READ]
    words = _WORD.findall(split_names(text).lower())
    stems = {word.removesuffix("s")[:_STEM_LENGTH] for word in words if word not in STOP_WORDS}
    names = (word.lower() for word in re.findall(r"\w{6,60}", text) if _NAME.fullmatch(word))
    return frozenset({*stems, *names})


class Vocabulary:
    """Weighs each term by how few of a conversation's passages have it."""

    def __init__(self, passages: Iterable[frozenset[str]]) -> None:
        self._counts: Counter[str] = Counter()
        self._total = 0
        for terms in passages:
            self._counts.update(terms)
            self._total += 1

    def likeness(self, passage: frozenset[str], other: frozenset[str]) -> float:
        """From 0 to 1. A long passage gets no credit for its length."""
        shared = passage & other
        if not shared:
            return 0
        return self._weight(shared) / math.sqrt(self._weight(passage) * self._weight(other))

    def _weight(self, terms: frozenset[str]) -> float:
        return sum(math.log(1 + self._total / self._counts[term]) for term in terms if term in self._counts)
