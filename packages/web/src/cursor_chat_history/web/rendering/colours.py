"""The colours of the conversations on one page, chosen so that neighbours can be told apart."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise

_HUES = 8
"""The stylesheet numbers them in the order of the colour wheel."""
_FAR_ENOUGH = 2


class Palette:
    """Gives each conversation the class of its colour."""

    def __init__(self, in_order: Sequence[str] = ()) -> None:
        """Take the ids as they follow one another on the page, if one of them may come more than once."""
        self._hues: dict[str, int] = {}
        neighbours = defaultdict(set)
        for one, other in pairwise(in_order):
            neighbours[one].add(other)
            neighbours[other].add(one)
        for conversation_id in sorted(neighbours, key=lambda name: -len(neighbours[name])):
            self._choose(conversation_id, neighbours[conversation_id])

    def of(self, conversation_id: str) -> str:
        """Name its class. One that is new to the page is taken to stand after the last that was."""
        if conversation_id not in self._hues:
            self._choose(conversation_id, list(self._hues)[-1:])
        return f"hue{self._hues[conversation_id]}"

    def _choose(self, conversation_id: str, neighbours: Collection[str]) -> None:
        beside = {self._hues[name] for name in neighbours if name in self._hues}
        uses = Counter(self._hues.values())

        def merit(hue: int) -> tuple[int, int, int]:
            nearest = min((_distance(hue, other) for other in beside), default=_HUES)
            from_any = min((_distance(hue, other) for other in uses), default=_HUES)
            return min(nearest, _FAR_ENOUGH), -uses[hue], from_any

        self._hues[conversation_id] = max(range(_HUES), key=merit)


@cache
def _distance(hue: int, other: int) -> int:
    return min((hue - other) % _HUES, (other - hue) % _HUES)
