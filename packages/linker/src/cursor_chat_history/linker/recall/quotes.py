"""Which of an edit's reasons are worth an agent's tokens, and the form in which it is told them."""

import re
from collections.abc import Sequence

from cursor_chat_history.linker.reasons import terms_of, worth_of
from cursor_chat_history.store import Reason
from cursor_chat_history.store.recall import Quote
from cursor_chat_history.store.text import RECALL_CLOSES, RECALL_OPENS, checksum_of, printable, shortened

_LEAST_WORTH = 2
_LONGEST_BYTES = 400
_LINES_SPOKEN_OF = 2
_FEWEST_SHARED_TERMS = 2
_MOSTLY = 0.8
_LONGEST_NAME = 30
_SPEAKERS = {"user": "the user", "assistant": "the agent", "plan": "the plan"}
# Agents are handed our note inside tags, and a quote must not be able to close those or ours.
_TAG = re.compile(r"<(?=/|[a-z]+[-_][a-z])", re.IGNORECASE)
_OUR_MARKS = re.compile("|".join(map(re.escape, (RECALL_OPENS, RECALL_CLOSES))), re.IGNORECASE)


def quotes_worth_telling(
    reasons: Sequence[Reason], lines: Sequence[str], shared_by: str | None = None
) -> list[Quote]:
    """The reasons come best first. `lines` are the distinctive ones that the edit wrote, if known."""
    terms_by_line = {line: terms_of(line) for line in lines}
    in_code = frozenset[str]().union(*terms_by_line.values())
    quotes = []
    for rank, reason in enumerate(reasons):
        terms = terms_of(reason.text)
        shared = terms & in_code
        is_tied = not rank or not lines or reason.speaker == "user" or len(shared) >= _FEWEST_SHARED_TERMS
        is_a_comment_already = len(shared) > _MOSTLY * len(terms)
        text = _as_told(reason.text)
        worth = worth_of(reason)
        if worth < _LEAST_WORTH or not is_tied or is_a_comment_already or len(text.encode()) > _LONGEST_BYTES:
            continue
        likest = sorted(terms_by_line, key=lambda line: -len(terms_by_line[line] & shared))[:_LINES_SPOKEN_OF]
        about = [checksum_of(line) for line in likest if terms_by_line[line] & shared]
        quotes.append(Quote(text, _speaker(reason, shared_by), worth - rank, about))
    return quotes


def _speaker(reason: Reason, shared_by: str | None) -> str:
    speaker = _SPEAKERS[reason.speaker]
    if shared_by is None:
        return speaker
    name = shortened(re.sub(r"[^\w .-]", "", shared_by.partition(" <")[0]), _LONGEST_NAME)
    return f"{speaker} in a chat shared by {name}"


def _as_told(text: str) -> str:
    one_line = " ".join(printable(text).split()).replace('"', "'")
    return _OUR_MARKS.sub("…", _TAG.sub("‹", one_line))
