"""Which of an edit's reasons are worth an agent's tokens, and the form in which it is told them."""

import math
import re
from collections.abc import Sequence

from cursor_chat_history.linker.reasons import terms_of, worth_of
from cursor_chat_history.store import Reason
from cursor_chat_history.store.recall import Quote
from cursor_chat_history.store.text import RECALL_CLOSES, RECALL_OPENS, checksum_of, printable, shortened

_LEAST_WORTH = 2
_LONGEST_BYTES = 400
_LINES_SPOKEN_OF = 2
_NEAR_MESSAGES = 5
_FEWEST_SHARED_TERMS = 2
_LINES_FOR_ANOTHER_TERM = 10
"""A long edit has some word in common with anything."""
_MOSTLY = 0.8
_LONGEST_NAME = 30
_SPEAKERS = {"user": "the user", "assistant": "the agent", "plan": "the plan"}
# Agents are handed our note inside tags, and a quote must not be able to close those or ours.
_TAG = re.compile(r"<(?=/|[a-z]+[-_][a-z])", re.IGNORECASE)
_PLEASANTRY = re.compile(
    r"^(?:Good (?:catch|point|question)|You.re (?:absolutely )?right|Done|Found (?:it|the bug))[.!] "
)
_OUR_MARKS = re.compile("|".join(map(re.escape, (RECALL_OPENS, RECALL_CLOSES))), re.IGNORECASE)


def quotes_worth_telling(reasons: Sequence[Reason], edit_number: int, lines: Sequence[str]) -> list[Quote]:
    """The reasons come best first. `lines` are the distinctive ones that the edit wrote."""
    terms_by_line = {line: terms_of(line) for line in lines}
    in_code = frozenset[str]().union(*terms_by_line.values())
    terms_needed = _FEWEST_SHARED_TERMS + math.isqrt(len(lines) // _LINES_FOR_ANOTHER_TERM)
    quotes = []
    for rank, reason in enumerate(reasons):
        terms = terms_of(reason.text)
        shared = terms & in_code
        is_near = abs(reason.message_number - edit_number) <= _NEAR_MESSAGES
        is_tied = is_near or len(shared) >= terms_needed
        is_a_comment_already = len(shared) > _MOSTLY * len(terms)
        if is_tied and not is_a_comment_already and _is_worth_telling(reason, rank):
            likest = sorted(terms_by_line, key=lambda line: -len(terms_by_line[line] & shared))
            about = [checksum_of(line) for line in likest[:_LINES_SPOKEN_OF] if terms_by_line[line] & shared]
            quotes.append(
                Quote(_as_told(reason.text), _SPEAKERS[reason.speaker], worth_of(reason) - rank, about)
            )
    return quotes


def shared_quotes_worth_telling(reasons: Sequence[Reason], shared_by: str) -> list[Quote]:
    name = shortened(re.sub(r"[^\w .-]", "", shared_by.partition(" <")[0]), _LONGEST_NAME)
    return [
        Quote(
            _as_told(reason.text),
            f"{_SPEAKERS[reason.speaker]} in a chat shared by {name}",
            worth_of(reason) - rank,
            [],
        )
        for rank, reason in enumerate(reasons)
        if _is_worth_telling(reason, rank)
    ]


def _is_worth_telling(reason: Reason, rank: int) -> bool:
    return worth_of(reason) >= max(_LEAST_WORTH, rank + 1) and len(reason.text.encode()) <= _LONGEST_BYTES


def _as_told(text: str) -> str:
    one_line = " ".join(printable(text).split()).replace('"', "'")
    return _OUR_MARKS.sub("…", _TAG.sub("‹", _PLEASANTRY.sub("", one_line)))
