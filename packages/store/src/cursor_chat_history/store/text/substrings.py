"""Looking for many pieces in one long text, without reading all of it for each."""

from collections import defaultdict
from functools import cached_property

_STEP = 6
_SHORTEST_INDEXED = 2 * _STEP - 1
"""Wherever a piece of this length lies, it covers one whole step of the text."""

# Building the index takes about as long as this many plain searches.
_SEARCHES_BEFORE_INDEXING = 200
_SHORT_TEXT = 10_000


class Haystack:
    def __init__(self, text: str) -> None:
        self._text = text
        self._searches = 0

    def __contains__(self, piece: str) -> bool:
        self._searches += 1
        is_worth_index = self._searches > _SEARCHES_BEFORE_INDEXING and len(self._text) > _SHORT_TEXT
        if not is_worth_index or len(piece) < _SHORTEST_INDEXED:
            return piece in self._text
        return any(self._holds_at_offset(piece, offset) for offset in range(_STEP))

    def held_among(self, pieces: list[str]) -> list[str]:
        holder = self if len(self._text) > _SHORT_TEXT else self._text
        return [piece for piece in pieces if piece in holder]

    def _holds_at_offset(self, piece: str, offset: int) -> bool:
        """Try the places where the piece would have one of the text's steps begin at this offset."""
        candidates = []
        for start in range(offset, len(piece) - _STEP + 1, _STEP):
            places = self._places.get(piece[start : start + _STEP])
            if places is None:
                return False
            candidates.append((len(places), start, places))
        _, start, rarest = min(candidates)
        return any(self._text.startswith(piece, place - start) for place in rarest if place >= start)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place in range(0, len(self._text), _STEP):
            places[self._text[place : place + _STEP]].append(place)
        return places
