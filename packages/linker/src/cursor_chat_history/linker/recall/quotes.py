"""Which reasons are worth an agent's tokens, and the form in which the hook tells those and refusals."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.linker.reasons.model import words_of
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.recall.refusals import Refusal
from cursor_chat_history.store import Reason
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS
from cursor_chat_history.store.words import printable, shortened

_LEAST_LIKELIHOOD = 0.8
"""Nobody has asked for a note, so this is well above the ranker's own floor."""
_LEAST_BY_CAUSE = {
    "because": 0.2,
    **dict.fromkeys(["otherwise", ", so", "— so", "so that", "to avoid", "to prevent"], 0.45),
}
"""A quote that names a cause in so many words needs less."""
_COMPILER_ERROR = re.compile(r"\S+:\d+:\d+: ")
_MOSTLY = 0.6

_LONGEST_NAME = 30
_LONGEST_REQUEST = 100
_WORTH_OF_CERTAINTY = 100
_WORTH_OF_A_REFUSAL = 101
_SPEAKERS = {
    "user": "the user",
    "assistant": "the agent",
    "thinking": "the agent's thinking",
    "plan": "the plan",
    "commit": "the commit",
}
_REFUSALS = {
    "edit": "the user, refusing an earlier edit",
    "proposal": "the user, refusing an earlier proposal",
    "work": "the user, having earlier work taken back",
}
# Agents are handed our note inside tags, and a quote must not be able to close those or ours.
_TAG = re.compile(r"<(?=/|[a-z]+[-_][a-z])", re.IGNORECASE)
_PLEASANTRY = re.compile(
    r"^(?:Good (?:catch|point|question)|You.re (?:absolutely )?right|Done|Found (?:it|the bug))[.!] "
)
_OUR_MARKS = re.compile("|".join(map(re.escape, (RECALL_OPENS, RECALL_CLOSES))), re.IGNORECASE)


class Quote(NamedTuple):
    """A reason or a refusal, as it is stored for the hook."""

    text: str
    speaker: str
    """As the agent is told it."""
    worth: int
    """The hook tells the worthiest first."""
    about: list[str]
    """The checksums of the lines that it explains, if not all of its author's. They must all be left."""
    caveat: str = ""
    """What keeps it from being read as a description of today's code."""
    is_refusal: bool = False
    refused: str = ""
    """The agent's sentence or line that was turned down."""
    dropped: Sequence[str] = ()
    """The checksums of the lines that were taken back. It is not told once they have returned."""


def is_worth_telling(reason: Reason, block: Subject) -> bool:
    """Tell whether a reason is likely enough to be told unasked, and says more than the code near it."""
    if reason.likelihood == 1:  # the user's own model chose it
        return True
    if reason.speaker == "thinking" or _COMPILER_ERROR.match(reason.text):
        return False
    terms = terms_of(reason.text)
    if len(terms & terms_of("\n".join([*block.lines, *block.around]))) > _MOSTLY * len(terms):
        return False
    floors = (_LEAST_BY_CAUSE.get(word, _LEAST_LIKELIHOOD) for word in words_of(reason.text))
    return reason.likelihood >= min(floors)


def quote_of_reason(reason: Reason, block: Subject) -> Quote:
    """Word a reason for a block of lines."""
    quote = _quote_of(reason)._replace(about=list(map(checksum_of, block.lines)))
    # The ranker misses many a fault that is told in the present tense. When it was said is certain.
    is_earlier = 0 < (reason.message_number or 0) < block.message_number
    is_short_request = reason.speaker == "user" and len(reason.text) <= _LONGEST_REQUEST
    if is_earlier and (reason.before_change or not is_short_request):
        return quote._replace(caveat="before these lines were written")
    return quote


def quote_of_teammate(reason: Reason, shared_by: str) -> Quote:
    """Word a reason that a teammate shared."""
    quote = _quote_of(reason)
    name = shortened(re.sub(r"[^\w .-]", "", shared_by.partition(" <")[0]), _LONGEST_NAME)
    return quote._replace(speaker=f"{quote.speaker} in a chat shared by {name}")


def quote_of_refusal(refusal: Refusal) -> Quote:
    """Word a refusal. It goes before any reason, since an agent is likely to try the same again."""
    return Quote(
        _safe_to_quote(refusal.words),
        _REFUSALS[refusal.kind],
        _WORTH_OF_A_REFUSAL,
        about=[],
        is_refusal=True,
        refused=_safe_to_quote(refusal.refused),
        dropped=list(map(checksum_of, refusal.dropped)),
    )


def _quote_of(reason: Reason) -> Quote:
    return Quote(
        _safe_to_quote(_PLEASANTRY.sub("", reason.text)),
        _SPEAKERS[reason.speaker],
        int(reason.likelihood * _WORTH_OF_CERTAINTY),
        about=[],
        caveat="of the code before these lines" if reason.before_change else "",
    )


def _safe_to_quote(text: str) -> str:
    """Put a text on one line, with nothing in it that could close a quote or a tag."""
    one_line = " ".join(printable(text).split()).replace('"', "'")
    return _OUR_MARKS.sub("…", _TAG.sub("‹", one_line))
