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
from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.read.messages import IS_PROMPT
from cursor_chat_history.store.sqlite import Database, read

LEAST_WORTH = 0.65
"""Nobody has asked for a note, so a quote must be clearly likelier to help than not."""

_SHORT_CHAT = 20
"""In messages before the edit. Few passages compete there, and nearly all of the graded chats are longer."""
_LEAST_LIKELIHOOD_IF_PLAIN = 0.3
_MOST_IN_COMMENTS_IF_PLAIN = 0.25
_MOST_EDITS_IF_PLAIN = 8
_LONGEST_PLAIN = 120
_SHORTEST_UNLESS_PLAIN = 60
_LIKELY_A_REASON = 0.6
_GIVES_A_CAUSE = 0.5
_SURELY_TELLS_WHY = 0.95
_TERMS_BY_CHANCE = 2
_MOST_IN_A_COMMENT = 0.5
"""The share of a quote's terms that a comment anywhere in the file may have."""
_MOST_TERMS_IN_COMMENTS_NEAR = 4
"""A count, since a brief comment may have the whole point of a long quote."""
_MESSAGES_AROUND = 200
"""How far a turn is read, so that an edit costs no more in a long one."""
_LONGEST_READ = 6000

_AIMS = frozenset(["otherwise", "so that", "to avoid", "to prevent"])
_ASKS = lazy_regex(r"(?:^|[.,] |but )(?:is|was|does|did|why|how|what) [^.]*(?:\?|$)", re.IGNORECASE)
_FIX = lazy_regex(r"\W*(?:bug|hot)?fix", re.IGNORECASE)
_CONSEQUENCE = lazy_regex(r"[,—] (?:so|which)\b")
_STYLE = lazy_regex(
    r"consisten|convention|cosmetic|hard-?coded|\b(?:nit(?:pick)?|readability|cleaner|clearer)\b",
    re.IGNORECASE,
)
_PROPOSAL = lazy_regex(r"\b(?:approach|alternative|consider\b)", re.IGNORECASE)
_STATUS_QUO = lazy_regex(r"\b(?:currently|right now|at the moment)\b", re.IGNORECASE)
_TOKEN = lazy_regex(r"\w+|\S")


class Measures(NamedTuple):
    """What is measured of a quote for a block of lines."""

    in_comments_near: float
    """The share of its terms that the comments by the lines have."""
    in_comments_of_edit: float
    """The share that the edit wrote in comments, wherever they are now."""
    covers_subject: float
    """The share of the terms of the commit's subject that it has."""
    edits_fitted: float
    """The log of how many of the turn's edits it fits as well. One that fits many is about the task."""
    likelihood: float
    reads_as_reason: float
    tells_why: float
    has_consequence: float
    """It says what follows from something."""
    is_of_old_code: float
    is_users: float
    """People mostly report a symptom, and leave the agent to find its cause."""
    is_about_style: float
    is_proposal: float
    """It weighs a way of doing the work, which may not be the one that was taken."""
    is_status_quo: float
    """It says how things stand "currently". That is a motive for a change, seldom a constraint."""
    is_in_fix: float
    """Its lines were committed as a fix. A mended fault is what a change is likeliest to bring back."""


_BIAS = -3.35
_WEIGHTS = Measures(
    in_comments_near=-2.7,
    in_comments_of_edit=-4.14,
    covers_subject=1.42,
    edits_fitted=-0.57,
    likelihood=1.69,
    reads_as_reason=1.66,
    tells_why=1.54,
    has_consequence=0.53,
    is_of_old_code=0.51,
    is_users=-0.67,
    is_about_style=-1.23,
    is_proposal=-1.26,
    is_status_quo=-1.79,
    is_in_fix=0.5,
)


class Candidate(NamedTuple):
    """A reason as it would be told, with the lines that it would be told of."""

    reason: Reason
    block: Subject
    measures: Measures


class Measurer:
    """Measures the quotes for one edit against its comments, its turn, and the file as it is now."""

    def __init__(self, store: Database, edit: Subject, file: Text) -> None:
        self._file = file
        self._comments = terms_of("\n".join(comments_in(edit.added).values()))
        self._turn = list(map(terms_of, _added_in_turn(store, edit)))

    def measure(self, reason: Reason, block: Subject) -> Measures:
        terms = terms_of(reason.text)
        near = self._file.terms_of_comments_near(block.lines)
        subject = block.commit.subject if block.commit else ""
        shared = len(terms & terms_of("\n".join(block.lines)))
        fitted = sum(len(terms & added) >= shared for added in self._turn)
        wording = fitted_model().wording(reason.text)
        return Measures(
            in_comments_near=len(terms & near) / (len(terms) + 1),
            in_comments_of_edit=len(terms & self._comments) / (len(terms) + 1),
            covers_subject=len(terms & terms_of(subject)) / (len(terms_of(subject)) + 1),
            edits_fitted=math.log(fitted or 1),
            likelihood=reason.likelihood,
            reads_as_reason=wording.is_reason,
            tells_why=wording.tells_why,
            has_consequence=bool(_CONSEQUENCE.search(reason.text)),
            is_of_old_code=bool(reason.before_change),
            is_users=reason.speaker == "user",
            is_about_style=bool(_STYLE.search(reason.text)),
            is_proposal=bool(_PROPOSAL.search(reason.text)),
            is_status_quo=bool(_STATUS_QUO.search(reason.text)),
            is_in_fix=bool(_FIX.match(subject)),
        )


def is_chosen(reason: Reason) -> bool:
    """Tell whether the user's own model chose a reason."""
    return reason.likelihood == 1


def worth_of(candidate: Candidate, file: Text) -> float:
    """Give the chance that a quote helps an agent that is about to work on its lines."""
    reason, block, measures = candidate
    log_odds = _BIAS + sum(weight * measure for weight, measure in zip(_WEIGHTS, measures, strict=True))
    chance = chance_of(log_odds)
    is_news = measures.in_comments_near <= _MOST_IN_COMMENTS_IF_PLAIN
    is_own = measures.edits_fitted <= math.log(_MOST_EDITS_IF_PLAIN)
    if is_news and is_own and _is_plain_reason(reason, is_short_chat=block.message_number <= _SHORT_CHAT):
        chance = max(chance, LEAST_WORTH)
    elif _is_fragment(reason.text):
        return 0
    if chance < LEAST_WORTH:  # most are, and need not be compared with every comment
        return chance
    is_ruled_out = _is_about_a_removal(reason.text, block) or _is_in_a_comment(reason.text, block, file)
    return 0 if is_ruled_out else chance


def _added_in_turn(store: Database, edit: Subject) -> list[str]:
    """List what each edit of this one's turn wrote, in any file."""
    key = edit.conversation_key or 0
    prompts = f"FROM messages WHERE {IS_PROMPT} AND id BETWEEN"
    with read(store) as transaction:
        return transaction.column(
            str,
            f"""SELECT substr(added, 1, :longest)
            FROM edits
            WHERE conversation_key = :key
            AND message_id >= (SELECT coalesce(max(id), :first) {prompts} :first AND :own)
            AND message_id <= (SELECT coalesce(min(id), :last) {prompts} :own + 1 AND :last)""",
            longest=_LONGEST_READ,
            key=key,
            first=message_id(key, max(0, edit.message_number - _MESSAGES_AROUND)),
            own=message_id(key, edit.message_number),
            last=message_id(key, min(edit.message_number + _MESSAGES_AROUND, LAST_NUMBER)),
        )


def _is_plain_reason(reason: Reason, *, is_short_chat: bool) -> bool:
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


def _is_fragment(quote: str) -> bool:
    """Tell whether a quote is too brief for more than a symptom, or is a table's row without headings."""
    return len(quote) < _SHORTEST_UNLESS_PLAIN or (quote.count(" — ") > 1 and not quote.endswith("."))


def _is_about_a_removal(quote: str, block: Subject) -> bool:
    """Tell whether the edit gave these lines nothing new, and the quote speaks of what it took away."""
    is_left_over = set(_TOKEN.findall(" ".join(block.lines))) <= set(_TOKEN.findall(block.removed))
    return is_left_over and bool(terms_of(quote) & (terms_of(block.removed) - terms_of(block.added)))


def _is_in_a_comment(quote: str, block: Subject, file: Text) -> bool:
    """Tell whether the comments by the lines, or any one of the file's, say much the same as a quote."""
    if len(terms_of(quote) & file.terms_of_comments_near(block.lines)) > _MOST_TERMS_IN_COMMENTS_NEAR:
        return True
    # Any comment on the lines has their names, so only the quote's other words count.
    code = "\n".join(line for line in (*block.lines, *block.around) if is_code(block.path, line))
    terms = terms_of(quote) - terms_of(code)
    most = max(_TERMS_BY_CHANCE, _MOST_IN_A_COMMENT * len(terms))
    return any(len(terms & terms_of(comment)) > most for comment in file.comments.values())
