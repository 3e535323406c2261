"""When two lines of code are the same line. Linking and `why` share this, so they always agree."""

import json
import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property, lru_cache

from cursor_chat_history.store.text.layout import without_layout
from cursor_chat_history.store.text.substrings import Haystack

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


def as_source(path: str, text: str) -> str:
    """Give a file's lines as their writer saw them. A notebook keeps each as a JSON string."""
    if not path.endswith(".ipynb"):
        return text
    return _JSON_LINE.sub(lambda found: " ".join(json.loads(found[1]).splitlines()), text)


class Side:
    """The lines that a change added, or those that it removed."""

    def __init__(self, text: str, lines: list[str], moved: set[str]) -> None:
        self.text = text
        self._lines = lines
        self.all = frozenset(lines) - moved - {""}

    @cached_property
    def distinctive(self) -> frozenset[str]:
        written = dict(zip(self._lines, self.text.split("\n"), strict=True))
        return frozenset(line for line in self.all if is_distinctive(written[line]))

    @cached_property
    def joined(self) -> str:
        return "".join(self._lines)

    @cached_property
    def _haystack(self) -> Haystack:
        return Haystack(self.joined)

    def holds(self, text: str) -> bool:
        """Whether the text is among these lines, however they are broken."""
        return text in self.all or text in self._haystack

    def rewrapped_among(self, lines: Collection[str]) -> list[str]:
        """Pick the lines that a formatter could have made by breaking or joining these."""
        return self._haystack.held_among([line for line in lines if len(line) >= PART_LENGTH])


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
        """Most of a commit's files are never compared with anything, so this waits."""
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
