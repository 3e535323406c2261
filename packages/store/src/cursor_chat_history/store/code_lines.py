"""When two lines of code are the same line. Linking and `why` share this, so they always agree."""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.marks import MARK, has_mark

_COMMON_WORDS = frozenset(
    """if else elif for while return break continue pass try catch except finally end default import
    true false nil null none undefined err error self this div span""".split()  # noqa: SIM905
)
_WORD = re.compile(r"\w+")
_JSON_LINE = re.compile(
    r"""^ *("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4})*+"),?\r?$""", re.MULTILINE
)
_DISTINCTIVE_LETTERS = 4
PART_LENGTH = 12
"""The shortest line that counts when it is found as a part of other lines."""

_STEP = 6
_SHORTEST_INDEXED = 2 * _STEP - 1
"""Wherever a piece of this length lies, it covers one whole step of the text."""

# Building the index takes about as long as this many plain searches.
_SEARCHES_BEFORE_INDEXING = 200
_SHORT_TEXT = 10_000


class StoredLines(NamedTuple):
    """The lines of an edit as they are stored: redacted, yet still recognisable in a commit.

    A line that redaction changed leaves a checksum. It is long enough to pick the line out of a diff, and too
    short to single out a secret among all that it could have been.
    """

    text: str = ""
    checksums: tuple[str, ...] = ()


class _Haystack:
    """A long text in which many pieces are looked for, without reading all of it for each."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._searches = 0

    def __contains__(self, piece: str) -> bool:
        self._searches += 1
        is_worth_index = self._searches > _SEARCHES_BEFORE_INDEXING and len(self._text) > _SHORT_TEXT
        if not is_worth_index or len(piece) < _SHORTEST_INDEXED:
            return piece in self._text
        return any(self._contains_at_offset(piece, offset) for offset in range(_STEP))

    def found_among(self, pieces: list[str]) -> list[str]:
        searched = self if len(self._text) > _SHORT_TEXT else self._text
        return [piece for piece in pieces if piece in searched]

    def _contains_at_offset(self, piece: str, offset: int) -> bool:
        """Try the positions where the piece would have one of the text's steps begin at this offset."""
        candidates = []
        for start in range(offset, len(piece) - _STEP + 1, _STEP):
            positions = self._positions.get(piece[start : start + _STEP])
            if positions is None:
                return False
            candidates.append((len(positions), start, positions))
        _, start, rarest = min(candidates)
        return any(self._text.startswith(piece, position - start) for position in rarest if position >= start)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position in range(0, len(self._text), _STEP):
            positions[self._text[position : position + _STEP]].append(position)
        return positions


class Side:
    """The lines that a change added, or those that it removed."""

    def __init__(self, text: str, lines: list[str], moved: set[str]) -> None:
        self.text = text
        self._lines = lines
        self.all = frozenset(lines) - moved - {""}

    @cached_property
    def distinctive(self) -> frozenset[str]:
        """The lines that are more than what anybody writes, without their layout."""
        return frozenset(line for line in self.all if is_distinctive(self.as_written[line]))

    @cached_property
    def as_written(self) -> dict[str, str]:
        """Each line with its layout, by the line without."""
        return dict(zip(self._lines, self.text.split("\n"), strict=True))

    @cached_property
    def joined(self) -> str:
        return "".join(self._lines)

    @cached_property
    def _haystack(self) -> _Haystack:
        return _Haystack(self.joined)

    def holds(self, text: str) -> bool:
        """Tell whether the text is among these lines, however they are broken."""
        return text in self.all or text in self._haystack

    def rewrapped_among(self, lines: Collection[str]) -> list[str]:
        """Pick the lines that a formatter could have made by breaking or joining these."""
        return self._haystack.found_among([line for line in lines if len(line) >= PART_LENGTH])


class Lines:
    """A change to one file. A line that was only moved or indented is on neither side."""

    def __init__(self, added: str, removed: str) -> None:
        self.texts = (added, removed)

    @cached_property
    def added(self) -> Side:
        return self._sides[0]

    @cached_property
    def removed(self) -> Side:
        return self._sides[1]

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        """Work out both sides, lazily: most of a commit's files are never compared with anything."""
        added, removed = self.texts
        new = without_layout(added)
        old = without_layout(removed)
        moved = set(new).intersection(old)
        if not moved - {""}:
            return Side(added, new, moved), Side(removed, old, moved)
        now = Counter(new)
        before = Counter(old)
        return (
            Side(added, new, {line for line in moved if now[line] <= before[line]}),
            Side(removed, old, {line for line in moved if before[line] <= now[line]}),
        )

    @classmethod
    def in_file(cls, path: str, added: str, removed: str) -> "Lines":
        return cls(as_source(path, added), as_source(path, removed))


def lines_of(text: str, limit: int = sys.maxsize) -> list[str]:
    """Give the lines that git sees, up to a limit. `splitlines` splits at more characters than git does."""
    if not text:
        return []
    if "\r" in text:  # one character is found far sooner than two
        text = text.replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n", limit)[:limit]


def as_source(path: str, text: str) -> str:
    """Give a file's lines as their writer saw them. A notebook keeps each as a JSON string."""
    if not path.endswith(".ipynb"):
        return text
    return _JSON_LINE.sub(lambda found: " ".join(json.loads(found[1]).splitlines()), text)


@lru_cache(maxsize=2**14)  # a line comes in its edit, in its commit, and again when it is removed
def is_distinctive(line: str) -> bool:
    """Tell whether a line is more than what anybody writes, such as `}` or `return nil`."""
    letters = 0
    for found in _WORD.finditer(line):
        word = found[0]
        if word.lower() not in _COMMON_WORDS:
            letters += len(word) - word.count("_")
            if letters >= _DISTINCTIVE_LETTERS:
                return True
    return False


def revealed(stored: StoredLines, real_text: str) -> str:
    """Give the stored lines, with the hidden ones taken from a real text. The result is never stored."""
    if not stored.checksums:
        return stored.text
    # A line that is not found still counts as one that the edit wrote.
    lines = {checksum: f"{MARK} {checksum}" for checksum in stored.checksums}
    for line in real_text.split("\n"):
        checksum = checksum_of(line)
        if checksum in lines:
            lines[checksum] = line
    visible = [line for line in stored.text.split("\n") if not has_mark(line)]
    return "\n".join([*visible, *lines.values()])
