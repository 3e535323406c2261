"""Cutting a change into hunks, each with a little of the text around it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from cursor_chat_history.store.hunks import DIVIDER, Hunk, one_sided

_CONTEXT_LINES = 3
_CHANGES_CLOSE_TOGETHER = re.compile(rf"[^ ]++(?: {{1,{2 * _CONTEXT_LINES}}}+[^ ]++)*+")
_MOST_LINES_COMPARED = 20_000
"""Comparing more could hold a sync up. All that lies between the first change and the last is then one."""


def hunks_between(before: Sequence[str], after: Sequence[str]) -> list[Hunk]:
    """Compare a snippet or a whole file with what it became."""
    start = _common_length(before, after)
    end = _common_length(before[start:][::-1], after[start:][::-1])
    leading = one_sided(" ", before[max(start - _CONTEXT_LINES, 0) : start])
    trailing = one_sided(" ", before[len(before) - end :][:_CONTEXT_LINES])
    middle = _compared(before[start : len(before) - end], after[start : len(after) - end])
    return hunks_of([*leading, *middle, *trailing])


def hunks_of(diff: Iterable[str]) -> list[Hunk]:
    """Cut the lines of a diff at its headings, and wherever changes lie far apart."""
    places: list[list[str]] = [[]]
    for line in diff:
        if line.startswith(DIVIDER):
            places.append([])
        elif line[:1] in "+- \r":  # the others are remarks, such as that a file ends with no line feed
            places[-1].append(line.removesuffix("\r") or " ")
    return [hunk for place in places for hunk in _with_little_context(place)]


def _common_length(some: Sequence[str], others: Sequence[str]) -> int:
    """Count the lines with which both begin."""
    for index, (one, other) in enumerate(zip(some, others, strict=False)):
        if one != other:
            return index
    return min(len(some), len(others))


def _compared(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    if set(before).isdisjoint(after) or len(before) + len(after) > _MOST_LINES_COMPARED:
        yield from (*one_sided("-", before), *one_sided("+", after))
        return
    for verb, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if verb == "equal":
            yield from one_sided(" ", before[old_start:old_end])
        else:
            yield from one_sided("-", before[old_start:old_end])
            yield from one_sided("+", after[new_start:new_end])


def _with_little_context(lines: list[str]) -> Iterator[Hunk]:
    marks = "".join([line[0] for line in lines])
    for changes in _CHANGES_CLOSE_TOGETHER.finditer(marks):
        yield lines[max(changes.start() - _CONTEXT_LINES, 0) : changes.end() + _CONTEXT_LINES]
