"""Reasons and refusals, put in the form in which the hook tells them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.recall.refusals import Refusal
from cursor_chat_history.store import Reason
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS
from cursor_chat_history.store.words import printable, shortened

_LONGEST_NAME = 30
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
    "edit": "the user, refusing an edit",
    "proposal": "the user, refusing a proposal",
    "work": "the user, having work taken back",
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
    before_change: bool = False
    is_refusal: bool = False
    refused: str = ""
    """The agent's sentence or line that was turned down."""
    dropped: Sequence[str] = ()
    """The checksums of the lines that were taken back. It is not told once they have returned."""


def quote_of_reason(reason: Reason, lines: Iterable[str] = (), shared_by: str = "") -> Quote:
    """Word a reason for these lines, or one that a teammate shared."""
    speaker = _SPEAKERS[reason.speaker]
    if shared_by:
        name = shortened(re.sub(r"[^\w .-]", "", shared_by.partition(" <")[0]), _LONGEST_NAME)
        speaker += f" in a chat shared by {name}"
    worth = int(reason.likelihood * _WORTH_OF_CERTAINTY)
    text = _safe_to_quote(_PLEASANTRY.sub("", reason.text))
    return Quote(text, speaker, worth, list(map(checksum_of, lines)), bool(reason.before_change))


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


def _safe_to_quote(text: str) -> str:
    """Put a text on one line, with nothing in it that could close a quote or a tag."""
    one_line = " ".join(printable(text).split()).replace('"', "'")
    return _OUR_MARKS.sub("…", _TAG.sub("‹", one_line))
