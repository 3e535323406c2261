"""The fitted model: from a passage's words and signals to the chances that it is a reason, or on the subject.

Each word and pair of words has a weight for each field of `Wording`. Those and the signals are the inputs
of a network with one hidden layer. `benchmarks/fit_reasons.py` writes the weights.
"""

import json
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from cursor_chat_history.store.patterns import lazy_regex

_LONGEST_READ = 600
_CODE_SPAN = lazy_regex(r"`[^`]*`")
_TOKEN = lazy_regex(r"\w+(?:[_./']\w+)*|[—:;,.?!(→]")
_IS_CODE = lazy_regex(r"[_./]\w")
# The grades are nearly all of English, so a cause in another language is read as one in English.
_BECAUSE = lazy_regex(
    r"\b(?:weil|damit|sonst|porque|parce qu\w*|sinon|perché|omdat|ponieważ|потому|поэтому|чтобы|иначе)\b"
    "|因为|因為|所以|否则|导致|ために|ため|なので|ないと|때문"
)


class Wording(NamedTuple):
    """What a text's words alone say of it, each as a probability."""

    is_reason: float
    is_relevant: float
    """It is a reason, or on the subject."""
    tells_why: float
    """It tells why something is so, whether or not that is what was asked about."""
    narrates: float
    describes: float
    states_fault: float
    """It states a fault of the code as if that still held."""


class Chances(NamedTuple):
    """How likely a passage is to be a reason, to be only on the subject, and to describe the earlier code."""

    reason: float
    subject: float
    before_change: float


class Floors(NamedTuple):
    """Where the chances stop being good enough."""

    reason: float
    """Unless some passage is as likely as this to be a reason, nobody said why."""
    further: float
    """Each further quote must be worth as much as this."""


class _Layer:
    """Some rows of weights."""

    def __init__(self, rows: Sequence[Sequence[float]]) -> None:
        self._rows = [(tuple(map(float, row)), math.hypot(*row) ** 2) for row in rows]

    def sums(self, inputs: tuple[float, ...]) -> list[float]:
        """Give each row's weighted sum of the inputs.

        Python 3.11 has no dot product in C, so this takes it from the distance. That is five times as fast.
        """
        square = math.hypot(*inputs) ** 2
        return [(own + square - math.dist(row, inputs) ** 2) / 2 for row, own in self._rows]


class Model:
    """The weights, as the file has them."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self.floors = Floors(**weights["floors"])
        self._word_biases = weights["word_biases"]
        self._words: dict[str, list[float]] = weights["words"]
        self._hidden = _Layer(weights["hidden"])
        self._output = _Layer(weights["output"])
        self._before_change = _Layer([weights["before_change"]])
        self.wording = lru_cache(maxsize=8192)(self._wording)

    def chances(self, text: str, signals: Sequence[float]) -> Chances:
        """Weigh a passage's words and signals. The first weight of each row is its bias."""
        inputs = (1.0, *self.wording(text), *map(float, signals))
        hidden = (1.0, *[unit if unit > 0 else 0.0 for unit in self._hidden.sums(inputs)])
        other, subject, reason = map(math.exp, self._output.sums(hidden))
        total = other + subject + reason
        before_change = chance_of(*self._before_change.sums(inputs))
        return Chances(reason / total, subject / total, before_change)

    def _wording(self, text: str) -> Wording:
        words = words_of(text)
        known = [self._words[word] for word in words if word in self._words]
        totals = map(sum, zip(*known, strict=True)) if known else [0] * len(self._word_biases)
        scale = word_scale(words)
        pairs = zip(self._word_biases, totals, strict=True)
        return Wording(*(chance_of(bias + scale * total) for bias, total in pairs))


@cache
def fitted_model() -> Model:
    """Load the weights that come with the package."""
    return Model(json.loads(Path(__file__).with_name("weights.json").read_bytes()))


def words_of(text: str) -> list[str]:
    """List a text's words and pairs of words, each once. All code is one word, and so are all numbers."""
    prose = _CODE_SPAN.sub(" a_name ", text[:_LONGEST_READ].lower().replace("’", "'"))
    tokens = _TOKEN.findall(_BECAUSE.sub(" because ", prose))
    words = ["CODE" if _IS_CODE.search(token) else "0" if token[0].isdigit() else token for token in tokens]
    length = f"LENGTH {len(words).bit_length()}"  # or common words would come to stand for it
    return list(dict.fromkeys([length, *words, *map(" ".join, pairwise(["^", *words, "$"]))]))


def word_scale(words: Sequence[str]) -> float:
    """Give the factor by which each word counts, so that a long text does not win by its length."""
    return 1 / math.sqrt(len(words) + 20)


def chance_of(log_odds: float) -> float:
    """Turn log odds into a probability."""
    return 1 / (1 + math.exp(-log_odds))
