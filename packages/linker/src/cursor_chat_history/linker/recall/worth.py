"""Which reasons are worth an agent's tokens: those that give a cause which the file lacks."""

import posixpath
import re

from cursor_chat_history.linker.reasons.model import fitted_model, words_of
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.recall.blocks import Text, is_code
from cursor_chat_history.store import Reason

_LEAST_WORTH = 0.69
"""Nobody has asked for a note, so only the surest reasons are told."""
_WEIGHT_OF_AN_EXTRA = 0.25
_MANY_TERMS = 6
_FEWEST_SHARED_TERMS = 2
_LEAST_LIKELIHOOD_IF_PLAIN = 0.2
_LONGEST_PLAIN = 200
_TERMS_BY_CHANCE = 2
_MOST_IN_CODE = 0.6
_MOST_IN_A_COMMENT = 0.5
"""The share of a quote's terms that a comment may have."""
_MOST_OF_A_COMMENT = 0.6
"""The share of a nearby comment's terms that a quote may have."""

_AIMS = frozenset(["otherwise", "so that", "to avoid", "to prevent"])
_CAUSE = re.compile(
    r"""\b(?:because|since|so|otherwise|without|would|could|must|never|can(?:.t|not)|rather\ than|instead\ of
    |caus\w+|mean[st]|avoid\w*|prevent\w*|risks?|breaks?|fails?|requires?|wrong)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HOUSEKEEPING = re.compile(
    r"""\b(?:(?:in)?consisten(?:t|cy)|duplicat(?:ed|ing|ion)|verbatim|copy-paste|redundant|unused
    |(?:es)?lint(?:er)?|(?:tests?|assertions?)\ (?:\w+\ )?(?:fail|expect)\w*)\b
    |\w:\d+:\d+:\ """,
    re.IGNORECASE | re.VERBOSE,
)
"""Tidying up, or a complaint of a test or a compiler, which the next agent would get too."""
_FILE_NAME = re.compile(r"[\w-]+\.(?:[cm]?[jt]sx?|py|go|r[sb]|java|kt|swift|cs|cpp|php|css)\b")
_ASKS = re.compile(r"(?:^|[.,] |but )(?:is|was|does|did|why|how|what) [^.]*(?:\?|$)", re.IGNORECASE)
_NAME = re.compile(r"\b\w*(?:[a-z][A-Z]|\w_)\w+|(?<=`)\w{4,}(?=`)")
_TOKEN = re.compile(r"\w+|\S")


def is_chosen(reason: Reason) -> bool:
    """Tell whether the user's own model chose a reason."""
    return reason.likelihood == 1


def worth_of(reason: Reason, block: Subject) -> float:
    """Weigh, up to 1, how surely a quote is about its lines, and tells why more than what."""
    if is_chosen(reason):
        return 1
    wording = fitted_model().wording(reason.text)
    shared = min(1, len(_shared_terms(reason.text, block)) / _MANY_TERMS)
    # A fault that the lines mended is what a change is likeliest to bring back.
    extras = wording.states_fault + shared + bool(_CAUSE.search(reason.text))
    total = reason.likelihood + wording.tells_why - wording.describes + _WEIGHT_OF_AN_EXTRA * extras
    return total / (2 + 3 * _WEIGHT_OF_AN_EXTRA)


def is_worth_telling(reason: Reason, block: Subject, file: Text) -> bool:
    """Tell whether a reason is sure enough to be told unasked, and says more than the file does."""
    return (
        (_is_plain_reason(reason, block) or _is_likely_reason(reason, block))
        and not _is_about_a_removal(reason.text, block)
        and not _is_in_file(reason.text, block, file)
    )


def _is_plain_reason(reason: Reason, block: Subject) -> bool:
    """Tell whether a quote gives a cause in so many words, and is the user's or is short and to the point."""
    text = reason.text
    words = words_of(text)
    if reason.likelihood < _LEAST_LIKELIHOOD_IF_PLAIN or _ASKS.search(text):
        return False
    is_users = reason.speaker == "user"
    if is_users and "because" in words:
        return True
    gives_cause = "because" in words or (is_users and not _AIMS.isdisjoint(words))
    return gives_cause and len(text) <= _LONGEST_PLAIN and _is_about(text, block)


def _is_likely_reason(reason: Reason, block: Subject) -> bool:
    return worth_of(reason, block) >= _LEAST_WORTH and _is_about(reason.text, block)


def _is_about(quote: str, block: Subject) -> bool:
    """Tell whether a quote is about what these very lines do, and not about others that changed with them."""
    if _HOUSEKEEPING.search(quote):
        return False
    if set(_NAME.findall(quote)).intersection(_TOKEN.findall(" ".join(block.lines))):
        return True
    files = _FILE_NAME.findall(quote)
    is_elsewhere = files and posixpath.basename(block.path) not in files
    return not is_elsewhere and len(_shared_terms(quote, block)) >= _FEWEST_SHARED_TERMS


def _shared_terms(quote: str, block: Subject) -> frozenset[str]:
    return terms_of(quote) & terms_of("\n".join(block.lines))


def _is_about_a_removal(quote: str, block: Subject) -> bool:
    """Tell whether the edit gave these lines nothing new, and the quote speaks of what it took away."""
    is_left_over = set(_TOKEN.findall(" ".join(block.lines))) <= set(_TOKEN.findall(block.removed))
    return is_left_over and bool(terms_of(quote) & (terms_of(block.removed) - terms_of(block.added)))


def _is_in_file(quote: str, block: Subject, file: Text) -> bool:
    """Tell whether the code or a comment says much the same as a quote."""
    terms = terms_of(quote)
    code = terms_of("\n".join(line for line in (*block.lines, *block.around) if is_code(block.path, line)))
    if _has_share(code, terms, _MOST_IN_CODE):
        return True
    # A comment that gives a cause on the same subject gives the same one, however it is worded.
    near = file.comments_near(block.lines)
    if any(_CAUSE.search(comment) and _has_share(terms_of(comment), terms, 0) for comment in near):
        return True
    if any(_has_share(terms, terms_of(comment), _MOST_OF_A_COMMENT) for comment in near):
        return True
    # Any comment on the lines has their names, so only the quote's other words count.
    comments = ["\n".join(near), *file.comments.values()]
    return any(_has_share(terms_of(comment), terms - code, _MOST_IN_A_COMMENT) for comment in comments)


def _has_share(found: frozenset[str], wanted: frozenset[str], share: float) -> bool:
    return len(found & wanted) > max(_TERMS_BY_CHANCE, share * len(wanted))
