"""Finding the line that stands for another, in a different version of its file."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from cursor_chat_history.store.code_lines import is_distinctive

_MOST_LINES_TRIED = 400
_LONGEST_COMPARED = 300
_ALIKE = 0.6
_NEIGHBOURS = 3


class MatchedLine(NamedTuple):
    """A line of the other version."""

    number: int
    is_same: bool
    """It reads as the first does. Otherwise it stands at that one's place, or just above."""


def matching_line(texts: Sequence[str], number: int, others: Sequence[str]) -> MatchedLine | None:
    """Find one of `texts`, by its number, among `others`. None if there are no others."""
    if not others:
        return None
    if texts[:number] == others[:number]:
        return MatchedLine(number, is_same=True)
    ours = [text.strip("\ufeff \t\r") for text in texts]
    theirs = [text.strip("\ufeff \t\r") for text in others]
    index = number - 1
    if ours[index:] == theirs[index - len(ours) :]:
        return MatchedLine(number + len(theirs) - len(ours), is_same=True)
    opcodes = SequenceMatcher(None, ours, theirs).get_opcodes()
    verb, start, _, first, last = next(opcode for opcode in opcodes if opcode[1] <= index < opcode[2])
    if verb == "equal":
        return MatchedLine(first + index - start + 1, is_same=True)
    # It may have been moved within the file, or be one of the common lines that the matcher passes over.
    unmatched = (other for opcode in opcodes if opcode[0] != "equal" for other in range(*opcode[3:]))
    candidates = unmatched if is_distinctive(ours[index]) else range(first, last)
    same = [other for other in candidates if theirs[other] == ours[index]]
    if same:
        best = max(same, key=lambda other: neighbours_in_common(texts, number, others, other + 1))
        return MatchedLine(best + 1, is_same=True)
    if verb == "delete":
        return MatchedLine(max(first, 1), is_same=False)
    in_its_place = min(first + index - start, last - 1)
    nearest = sorted(range(first, last), key=lambda other: abs(other - in_its_place))[:_MOST_LINES_TRIED]
    likest = max(nearest, key=lambda other: _likeness(ours[index], theirs[other]))
    is_alike = _likeness(ours[index], theirs[likest]) >= _ALIKE
    return MatchedLine((likest if is_alike else in_its_place) + 1, is_same=False)


def neighbours_in_common(texts: Sequence[str], number: int, others: Sequence[str], other_number: int) -> int:
    """Count the distinctive lines that stand near both of two lines."""
    ours, theirs = (
        {
            text.strip()
            for text in lines[max(0, own - 1 - _NEIGHBOURS) : own + _NEIGHBOURS]
            if is_distinctive(text)
        }
        for lines, own in ((texts, number), (others, other_number))
    )
    return len((ours & theirs) - {texts[number - 1].strip()})


def _likeness(text: str, other: str) -> float:
    return SequenceMatcher(None, text[:_LONGEST_COMPARED], other[:_LONGEST_COMPARED]).ratio()
