"""Which reasons are worth an agent's tokens: those that give a cause for their lines, which the file lacks.

A few measures give the chance that a quote helps. `benchmarks/recall.py` fits their weights.
"""

import math
import re
from typing import NamedTuple

from cursor_chat_history.linker.reasons.model import chance_of, fitted_model, words_of
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.recall.blocks import Text, comments_in, is_code
from cursor_chat_history.store import Reason
from cursor_chat_history.store.patterns import lazy_regex

LEAST_WORTH = 0.77
"""Nobody has asked for a note, so a quote must be over three times as likely to help as not."""

_SHORT_CHAT = 20
"""In messages before the edit. Few passages compete there, and nearly all of the graded chats are longer."""
_LEAST_WORTH_IF_SHORT = 0.68
_LEAST_LIKELIHOOD_IF_PLAIN = 0.3
_MOST_IN_COMMENTS_IF_PLAIN = 0.25
_LONGEST_PLAIN = 120
_LIKELY_A_REASON = 0.6
_GIVES_A_CAUSE = 0.5
_SURELY_TELLS_WHY = 0.95
_TERMS_BY_CHANCE = 2
_MOST_IN_A_COMMENT = 0.5
"""The share of a quote's terms that a comment anywhere in the file may have."""

_AIMS = frozenset(["otherwise", "so that", "to avoid", "to prevent"])
_ASKS = lazy_regex(r"(?:^|[.,] |but )(?:is|was|does|did|why|how|what) [^.]*(?:\?|$)", re.IGNORECASE)
_FIX = lazy_regex(r"\W*(?:bug|hot)?fix", re.IGNORECASE)
_TOKEN = lazy_regex(r"\w+|\S")


class Measures(NamedTuple):
    """What is measured of a quote for a block of lines."""

    in_comments_near: float
    """The share of its terms that the comments by the lines have."""
    comments_of_edit: float
    """How much the edit wrote in comments. An agent that comments its work mostly puts the reason there."""
    in_edit: float
    """The share of its terms that the edit wrote. Such a quote mostly describes the code."""
    covers_lines: float
    """The share of the lines' terms that it has."""
    likelihood: float
    reads_as_reason: float
    tells_why: float
    is_row: float
    """It is a row of a table, whose headings are not quoted."""
    is_in_fix: float
    """Its lines were committed as a fix. A mended fault is what a change is likeliest to bring back."""


_BIAS = -2.8
_WEIGHTS = Measures(
    in_comments_near=-2.8,
    comments_of_edit=-0.2,
    in_edit=-2.4,
    covers_lines=1.9,
    likelihood=1.2,
    reads_as_reason=3.0,
    tells_why=1.4,
    is_row=-1.0,
    is_in_fix=0.4,
)


def is_chosen(reason: Reason) -> bool:
    """Tell whether the user's own model chose a reason."""
    return reason.likelihood == 1


def worth_of(reason: Reason, block: Subject, file: Text) -> float:
    """Give the chance that a quote helps an agent that is about to work on a block of lines."""
    if _is_about_a_removal(reason.text, block) or _is_in_a_comment(reason.text, block, file):
        return 0
    measures = measures_of(reason, block, file)
    log_odds = _BIAS + sum(weight * measure for weight, measure in zip(_WEIGHTS, measures, strict=True))
    chance = chance_of(log_odds)
    is_short_chat = block.message_number <= _SHORT_CHAT
    is_news = measures.in_comments_near <= _MOST_IN_COMMENTS_IF_PLAIN
    is_plain = is_news and _is_plain_reason(reason, is_short_chat)
    if is_plain or (is_short_chat and chance >= _LEAST_WORTH_IF_SHORT):
        return max(chance, LEAST_WORTH)
    return chance


def measures_of(reason: Reason, block: Subject, file: Text) -> Measures:
    """Measure a quote against its lines, and against the file as it is now."""
    terms = terms_of(reason.text)
    lines = terms_of("\n".join(block.lines))
    near = terms_of("\n".join(file.comments_near(block.lines)))
    wording = fitted_model().wording(reason.text)
    return Measures(
        in_comments_near=len(terms & near) / (len(terms) + 1),
        comments_of_edit=math.log1p(len(terms_of("\n".join(comments_in(block.added).values())))),
        in_edit=len(terms & terms_of(block.added)) / (len(terms) + 1),
        covers_lines=len(terms & lines) / (len(lines) + 2),
        likelihood=reason.likelihood,
        reads_as_reason=wording.is_reason,
        tells_why=wording.tells_why,
        is_row=reason.text.count(" — ") > 1,
        is_in_fix=bool(block.commit and _FIX.match(block.commit.subject)),
    )


def _is_plain_reason(reason: Reason, is_short_chat: bool) -> bool:
    """Tell whether a quote is short and says "because". In a short chat, less will do."""
    text = reason.text
    if reason.likelihood < _LEAST_LIKELIHOOD_IF_PLAIN or _ASKS.search(text):
        return False
    words = words_of(text)
    is_users = reason.speaker == "user"
    if len(text) > _LONGEST_PLAIN:
        return is_short_chat and is_users and "because" in words
    if "because" in words or (is_users and not _AIMS.isdisjoint(words)):
        return True
    if not is_short_chat:
        return False
    wording = fitted_model().wording(text)
    # A brief fault is mostly only a symptom, so more is asked of it.
    is_cause = wording.tells_why - wording.states_fault >= _GIVES_A_CAUSE
    return (is_cause or wording.tells_why >= _SURELY_TELLS_WHY) and reason.likelihood >= _LIKELY_A_REASON


def _is_about_a_removal(quote: str, block: Subject) -> bool:
    """Tell whether the edit gave these lines nothing new, and the quote speaks of what it took away."""
    is_left_over = set(_TOKEN.findall(" ".join(block.lines))) <= set(_TOKEN.findall(block.removed))
    return is_left_over and bool(terms_of(quote) & (terms_of(block.removed) - terms_of(block.added)))


def _is_in_a_comment(quote: str, block: Subject, file: Text) -> bool:
    """Tell whether any one of the file's comments says much the same as a quote."""
    # Any comment on the lines has their names, so only the quote's other words count.
    code = "\n".join(line for line in (*block.lines, *block.around) if is_code(block.path, line))
    terms = terms_of(quote) - terms_of(code)
    most = max(_TERMS_BY_CHANCE, _MOST_IN_A_COMMENT * len(terms))
    return any(len(terms & terms_of(comment)) > most for comment in file.comments.values())
