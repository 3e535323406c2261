"""Choosing the quotes of a pull request's text, whose reader has not seen the conversation."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.why.results import Quote
from cursor_chat_history.store import Reason

_SAME = 0.6
"""The share of a quote's terms that another has when it says the same."""
_LEAVES_OPEN = re.compile(
    r"\b(?:remain(?:s|ing)?|still|not yet|for now|todo|follow.?up"
    r"|later commit|next commit|known (?:issue|limit\w*))\b",
    re.IGNORECASE,
)


class Publish(Protocol):
    """Picks the best few of a conversation's reasons for a commit that may go to other people."""

    def __call__(
        self, conversation_id: str, reasons: Iterable[Reason], commit_hash: str, *, is_shared: bool
    ) -> list[Reason]: ...


def stands_alone(reason: Reason, subject: str, is_followed_up: bool) -> bool:
    """Tell whether a quote can be read under a commit's subject, with nothing else to go by."""
    if is_followed_up and _LEAVES_OPEN.search(reason.text) and not reason.before_change:
        return False  # the later commit may have settled it
    return not reason.text.endswith((":", "…")) and not _repeats(reason.text, subject)


def best_quotes(offered: Mapping[str, Sequence[Quote]], told: Sequence[Quote]) -> dict[str, list[Quote]]:
    """Give each commit its quotes, best first. What several commits are offered goes to the one it fits best.

    `told` are those that the text has elsewhere.
    """
    chosen: dict[str, list[Quote]] = {commit_hash: [] for commit_hash in offered}
    taken = list(told)
    pairs = [(commit_hash, quote) for commit_hash, quotes in offered.items() for quote in quotes]
    for commit_hash, quote in sorted(pairs, key=lambda pair: -pair[1].reason.likelihood):
        if not any(_repeats(quote.reason.text, other.reason.text) for other in taken):
            chosen[commit_hash].append(quote)
            taken.append(quote)
    return chosen


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > _SAME * len(terms)
