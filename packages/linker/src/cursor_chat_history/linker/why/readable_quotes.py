"""Choosing the quotes of a pull request's text, whose reader has not seen the conversation.

The ranker tells whether a passage is a reason. This tells which of its sentences can be read on their own.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile, groupby
from typing import Protocol

from cursor_chat_history.linker.reasons.model import fitted_model
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.linker.why.results import Quote
from cursor_chat_history.store import Reason

_LEAST_LIKELIHOOD = 0.5
_LEAST_WITH_A_CAUSE = 0.15
_LEAST_BY_WORDING = 0.75
"""How likely the words that are left must be, on their own, to tell why."""
_WORDS_OF_A_REASON = 10
_FEWEST_WORDS = 5
_LONGEST_SENTENCE = 260
_SAME = 0.6
"""The share of a quote's terms that another has when it says the same."""
_SAME_UNDER_ONE_COMMIT = 0.35

_ADDRESSES_SOMEONE = re.compile(
    r"""\b(?:you(?:r|.re|.ve|.ll)?|please|let(?:.s|[ ]me|[ ]us)|thanks?|sorry|(?:can|could|should|shall)[ ]we
    | i(?:.ll|.ve|.m|.d)|i[ ](?:see|think|thought|found|got|need|will|can|should|guess|mean|noticed?|want|was)
    | my[ ]\w+|we[ ]just|found[ ]it|good[ ](?:catch|point|idea)|think[ ](?:hard\w*|about))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_INTO_THE_CHAT = re.compile(
    r"""\b(?:lines?[ ]~?\d+|(?:fix|issue|option|item|step|comment|finding|point|bug|phase|task)[ ]\#?\d{1,2}\b
    | actionable|nitpick|code[ ]reviews?|review[ ](?:comments?|findings?)|commit[ ][0-9a-f]{7}|worth[ ]an?
    | (?:this|the|that)[ ](?:feedback|reviewer|suggestion|screenshot)|as[ ]discussed
    | (?:see|shown|mentioned|described)[ ](?:above|below)|(?:this|that|first|second|last)[ ]one|yes
    | is[ ]right|the[ ]user(?:.s|[ ](?:wants|asked|said)))\b
    | \[bot\]|\b(?:high|medium|low|nit):|\bstill[ ]valid\b
    | \w\.\w+:\d+:|(?<!\S)@[\w.-]+/|https?://
    | ^\W*(?:(?:suggestion|recommendation|verdict|question|consider|wait|valid[ ]point)\b|\d+\W)""",
    re.IGNORECASE | re.VERBOSE,
)
_REPORTS_PROGRESS = re.compile(
    r"\btests? (?:now |all |still )?(?:pass|(?:are|is) (?:passing|failing|green))"
    r"|^(?:verified|tested|done)\b",
    re.IGNORECASE,
)
_LEANS_ON_WHAT_CAME_BEFORE = re.compile(
    r"""\(|\W*(?:it|its|this|that|these|those|they|both|same|so|but|however|and|also|or|then|yes|no,|ok|okay|hm+
    | now|actually|basically|as[ ]expected
    | instead|additionally|for[ ]example|based[ ]on|the[ ](?:other|second|first|same))(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_LEAVES_OPEN = re.compile(
    r"""\b(?:remain(?:s|ing)[ ](?:open|to|broken|issues?|work)|not[ ]yet|for[ ]now|todo|follow.?up
    | still[ ](?:\w+[ ])?(?:wrong|broken|fail\w*|missing|open|needs?|not)
    | (?:later|next)[ ]commit|known[ ](?:issue|limit\w*))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_GIVES_A_CAUSE = re.compile(r"\b(?:because|so that|otherwise)\b", re.IGNORECASE)
_EMPTY_TERMS = terms_of(
    "add added fix fixed fixes feat test update change address addressed review feedback comment more some"
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")  # Chinese and Japanese have no spaces
_CODE_SPAN = re.compile(r"`[^`]*`")


class Publish(Protocol):
    """Picks the best few of a conversation's reasons for a commit that may go to other people."""

    def __call__(
        self,
        conversation_id: str,
        reasons: Iterable[Reason],
        commit_hash: str,
        *,
        is_shared: bool = False,
        instead: Iterable[Reason] = (),
        needs_commit: bool = True,
    ) -> list[Reason]:
        """Turn to `instead` if none of the reasons may leave, and none was dropped."""


def is_likely_enough(reason: Reason) -> bool:
    """Tell whether a reason is worth showing to other people, for whom a poor one costs more than none."""
    return reason.likelihood >= (
        _LEAST_WITH_A_CAUSE if _GIVES_A_CAUSE.search(reason.text) else _LEAST_LIKELIHOOD
    )


def tells_why_alone(reason: Reason) -> bool:
    """Tell whether what stands alone of a conversation's reason still reads as one."""
    text = standing_alone(reason.text)
    if reason.speaker == "user" and text[:1].islower():  # typed in haste, and not for others to read
        return False
    if _GIVES_A_CAUSE.search(text):
        return True
    if len(_WORD.findall(text)) < _WORDS_OF_A_REASON:
        return False
    return fitted_model().wording(text).tells_why >= _LEAST_BY_WORDING


def is_about(subject: str, reason: Reason, *, is_of_its_turn: bool) -> bool:
    """Tell whether a reader would see how a quote bears on a commit. Under "test fix", nobody would."""
    topic = terms_of(subject) - _EMPTY_TERMS
    text = standing_alone(reason.text)
    return bool(topic & terms_of(text) or (topic and is_of_its_turn and _GIVES_A_CAUSE.search(text)))


def standing_alone(text: str) -> str:
    """Give the longest run of a quote's sentences that needs no conversation around it. It may be empty."""
    runs = (run for is_fit, run in groupby(sentences_of(text), key=_is_statement) if is_fit)
    return max(
        (" ".join(dropwhile(_LEANS_ON_WHAT_CAME_BEFORE.match, run)) for run in runs), key=len, default=""
    )


def leaves_open(text: str) -> bool:
    """Tell whether the words say that something is yet to be done."""
    return bool(_LEAVES_OPEN.search(text))


def adds_a_cause(text: str, body: str) -> bool:
    """Tell whether a quote gives a cause, where the commit's own body gives none."""
    if not _GIVES_A_CAUSE.search(text) or _repeats(text, body, _SAME_UNDER_ONE_COMMIT):
        return False
    return not _GIVES_A_CAUSE.search(body) and fitted_model().wording(body).tells_why < _LEAST_BY_WORDING


def best_of_each(offered: Mapping[str, Sequence[Quote]], told: Iterable[str]) -> dict[str, Quote]:
    """Give each commit its best quote. What several commits are offered goes to the one it fits best.

    `told` is what the text has elsewhere.
    """
    chosen: dict[str, Quote] = {}
    taken = list(told)
    pairs = [(commit_hash, quote) for commit_hash, quotes in offered.items() for quote in quotes]
    for commit_hash, quote in sorted(pairs, key=lambda pair: -pair[1].reason.likelihood):
        if commit_hash not in chosen and not any(_repeats(quote.reason.text, one) for one in taken):
            chosen[commit_hash] = quote
            taken.append(quote.reason.text)
    return chosen


def _is_statement(sentence: str) -> bool:
    """Tell whether a sentence states something, and is no question, aside or pointer into its chat."""
    prose = _CODE_SPAN.sub("code", sentence)
    if not _is_long_enough(sentence) or "?" in prose or "？" in prose or prose.endswith((":", "…")):
        return False
    if prose.count('"') % 2 or len(sentence) > _LONGEST_SENTENCE:  # it is something pasted, or half of it
        return False
    return not any(
        marks.search(prose) for marks in (_ADDRESSES_SOMEONE, _POINTS_INTO_THE_CHAT, _REPORTS_PROGRESS)
    )


def _is_long_enough(text: str) -> bool:
    return len(_WORD.findall(text)) >= _FEWEST_WORDS


def _repeats(text: str, other: str, share: float = _SAME) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > share * len(terms)
