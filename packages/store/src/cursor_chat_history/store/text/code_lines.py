"""When two lines of code are the same line. Linking and `why` share this, so they always agree."""

import re
from collections import Counter
from functools import cached_property

# What formatters add, drop or exchange: white space, quotes, trailing commas, semicolons and brackets.
_LAYOUT = str.maketrans("", "", " \t\r\f\v\ufeff'\"`,;()")
_NOT_A_NAME = re.compile(
    r"""\b(?:if|else|elif|for|while|return|break|continue|pass|try|catch|except|finally|end|default|import
    |true|false|nil|null|none|undefined|err|error|self|this|div|span)\b|[\W_]+""",
    re.VERBOSE | re.IGNORECASE,
)
_LONG_WORD = re.compile(r"[^\W_]{10}")
_TELLING_LETTERS = 4
_PART_LENGTH = 12


def essences(text: str) -> list[str]:
    """Each line without its layout."""
    return text.translate(_LAYOUT).split("\n")


def is_telling(line: str) -> bool:
    """False for lines that anybody writes, such as `}` or `return nil`."""
    return bool(_LONG_WORD.search(line)) or len(_NOT_A_NAME.sub("", line)) >= _TELLING_LETTERS


class Side:
    """The lines that a change added, or those that it removed."""

    def __init__(self, text: str, lines: list[str], moved: set[str]) -> None:
        self.text = text
        self._lines = lines
        self.all = frozenset(lines) - moved - {""}

    @cached_property
    def telling(self) -> frozenset[str]:
        written = dict(zip(self._lines, self.text.split("\n"), strict=True))
        return frozenset(line for line in self.all if is_telling(written[line]))

    @cached_property
    def unbroken(self) -> str:
        return "".join(self._lines)

    def holds_rewrapped(self, line: str) -> bool:
        """Whether a formatter could have made `line` by breaking or joining these."""
        return len(line) >= _PART_LENGTH and line in self.unbroken


class Lines:
    """A change to one file. A line that was only moved or indented is on neither side."""

    def __init__(self, added: str, removed: str) -> None:
        new, old = essences(added), essences(removed)
        moved = set(new).intersection(old)
        if not moved - {""}:
            self.added, self.removed = Side(added, new, moved), Side(removed, old, moved)
            return
        now, before = Counter(new), Counter(old)
        self.added = Side(added, new, {line for line in moved if now[line] <= before[line]})
        self.removed = Side(removed, old, {line for line in moved if before[line] <= now[line]})

    def changed_words_in(self, line: str) -> bool:
        """Whether this is an edit of a few words, such as `total` to `round(total)`, and `line` has them."""
        shortest = _TELLING_LETTERS if self.removed.all else _PART_LENGTH
        return len(self.added.all) <= 2 and any(
            len(part) >= shortest and part in line for part in self.added.telling
        )
