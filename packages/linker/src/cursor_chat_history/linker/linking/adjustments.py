"""Recognising a line that a conversation wrote, and that was changed a little before it was committed.

The agent proposes a delay of 7, and the person commits 10. A line that the person wrote afresh is no
adjustment, though it may replace the same old line.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.store.checksums import without_layout
from cursor_chat_history.store.code_lines import Lines, Side, is_distinctive
from cursor_chat_history.store.marks import has_mark

_WORD = re.compile(r""""[^"]*"|'[^']*'|\d[\w.]*|\w+""")
_PLAIN_WORD = re.compile(r"\d[\w.]*\w|\w+")
_ASSIGNMENT = re.compile(r"""\s*["']?[\w-]+["']?\s*[:=]""")
_QUOTES = "\"'"
_SWITCHES = frozenset(["true", "false", "none", "null", "nil"])
_ALIKE = 0.75
"""The share of their words that two lines must have in common, both by number and by length."""
_ALIKE_IN_PLACE = 0.65
"""The same, if they also have a neighbour in common."""
_STRINGS_ALIKE = 0.6
_WORDS_IN_A_SETTING = 4
"""A longer string, such as a message or an address, is known by its own words."""
_LONGEST_LINE = 400
_MOST_COMPARED = 20


class _Line(NamedTuple):
    """A line among its neighbours. All three are without their layout."""

    text: str
    before: str
    after: str
    words: list[str]
    """Its names, numbers and strings."""

    @property
    def neighbours(self) -> set[tuple[str, str]]:
        return {neighbour for neighbour in (("before", self.before), ("after", self.after)) if neighbour[1]}

    @property
    def clues(self) -> list[tuple[str, str]]:
        """What another form of it would probably keep: a neighbour, or its first word."""
        return [*sorted(self.neighbours), ("opening", self.words[0])]


def adjustments(
    edit: Lines, missing: Collection[str], diff: Lines, unexplained: Collection[str], *, only_in_place: bool
) -> dict[str, str]:
    """Give, for each `unexplained` line of a diff that was made from a `missing` line of an edit, that line.

    With `only_in_place`, the two must have a neighbour in common. All are without their layout.
    """
    by_clue = defaultdict(list)
    for line in _lines_among(edit.added, missing):
        for clue in line.clues:
            by_clue[clue].append(line)
    replaced = edit.removed.text.split("\n")
    pairs = []
    for committed in _lines_among(diff.added, unexplained):
        for written in [line for clue in committed.clues for line in by_clue[clue]][:_MOST_COMPARED]:
            is_in_place = bool(written.neighbours & committed.neighbours)
            if (is_in_place or not only_in_place) and _is_made_from(
                committed, written, replaced, is_in_place
            ):
                pairs.append((is_in_place, _likeness(written.words, committed.words), committed, written))
    found: dict[str, str] = {}
    for *_, committed, written in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if committed.text not in found and written.text not in found.values():
            found[committed.text] = written.text
    return found


def is_plain_adjustment(written: str, committed: str) -> bool:
    """Tell whether a line's new form differs only in numbers, switches or what one name is set to.

    Words may also have been just added, or just taken out. With another name or string in their place, it may
    as well be other work of the same shape.
    """
    old, new = Counter(_words_of(written)), Counter(_words_of(committed))
    if old <= new or new <= old:
        return True
    is_assignment = old.total() == new.total() == 2 and bool(_ASSIGNMENT.match(written))
    changed = (old - new) + (new - old)
    return all(_is_value(word) and (is_assignment or word[0] != '"') for word in changed)


@lru_cache(maxsize=32)  # a diff is compared with each edit of its file
def word_run(text: str) -> str:
    """Give a text's words in a form in which one run holds another only if it has those very words.

    Without layout, `delay = 10` would be taken for a part of `delay = 100`.
    """
    return " ".join(["", *_PLAIN_WORD.findall(text), ""])


def _lines_among(side: Side, wanted: Collection[str]) -> Iterator[_Line]:
    """Give the wanted lines. A neighbour that anybody might write tells nothing, and is left empty."""
    rows = [row for row in zip(without_layout(side.text), side.text.split("\n"), strict=True) if row[0]]

    def neighbour(index: int) -> str:
        return rows[index][0] if 0 <= index < len(rows) and is_distinctive(rows[index][1]) else ""

    for index, (bare, text) in enumerate(rows):
        if bare in wanted and len(bare) <= _LONGEST_LINE and _WORD.search(text) and not has_mark(text):
            yield _Line(bare, neighbour(index - 1), neighbour(index + 1), _words_of(text))


def _is_made_from(committed: _Line, written: _Line, replaced: Sequence[str], is_in_place: bool) -> bool:
    if _differ_only_in_values(written.words, committed.words, is_in_place):
        return True
    if not is_distinctive(" ".join(written.words)):
        return False
    least = _ALIKE_IN_PLACE if is_in_place else _ALIKE
    if _share_of_letters(written.words, committed.words) < least:
        return False
    likeness = _likeness(written.words, committed.words)
    if likeness < least:
        return False
    # Two changes of one old line are alike too. This one must have kept something of the edit's.
    related = (old for old in map(_words_of, replaced) if not set(old).isdisjoint(committed.words))
    return all(_likeness(old, committed.words) < likeness for old in related)


def _differ_only_in_values(written: list[str], committed: list[str], is_in_place: bool) -> bool:
    """Tell whether two lines set the same thing. A string at the start of a line is a key, and no value."""
    if len(written) != len(committed) or (len(written) > 1 and written[0] != committed[0]):
        return False
    pairs = list(zip(written, committed, strict=True))
    changed = [(old, new) for old, new in pairs if old != new]
    kept = " ".join(old for old, new in pairs if old == new)
    if not changed:  # an operator differs
        return is_distinctive(kept)
    if not all(_is_value(word) for pair in changed for word in pair):
        return False
    if is_in_place:
        return True
    strings = [pair for pair in changed if any(word.startswith('"') for word in pair)]
    if len(strings) > 1 or not is_distinctive(kept):
        return False
    if not strings:
        return True
    # `MODE = "fast"` is a form of `MODE = "safe"`, but `log("Saved")` is none of `log("Starting to export")`.
    old, new = map(_PLAIN_WORD.findall, strings[0])
    if max(len(old), len(new)) <= _WORDS_IN_A_SETTING:
        return _likeness("".join(written), "".join(committed)) >= _STRINGS_ALIKE
    return _share_of_letters(old, new) >= _ALIKE


@lru_cache(maxsize=4096)
def _words_of(text: str) -> list[str]:
    """Split a line into its names, numbers and strings. Every string gets double quotes."""
    return [f'"{word[1:-1]}"' if word[0] in _QUOTES else word for word in _WORD.findall(text)]


def _is_value(word: str) -> bool:
    return word[0] == '"' or word[0].isdigit() or word.lower() in _SWITCHES


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def _share_of_letters(one: Sequence[str], other: Sequence[str]) -> float:
    """Tell how much of two lines is words that both have. Two tests differ only in one long name."""
    shared = sum(len(word) * min(one.count(word), other.count(word)) for word in set(one).intersection(other))
    return 2 * shared / max(1, len("".join([*one, *other])))
