"""Choosing the quotes of a pull request's text, whose reader has not seen the conversation.

The ranker tells whether a passage is a reason. This tells which of its sentences can be read on their own.
"""

import re
from collections.abc import Iterable
from itertools import dropwhile, groupby
from typing import Protocol

from cursor_chat_history.linker.reasons.model import fitted_model
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.store import Reason
from cursor_chat_history.store.patterns import lazy_regex

_PLAINLY = 0.75
_PROBABLY = 0.45
_PERHAPS = 0.35
_LEAST_LIKELIHOOD = 0.1
_TERMS_OF_A_BARE_SUBJECT = 2
_TERMS_OF_A_SHORT_SUBJECT = 4
_WORDS_OF_A_REASON = 10
_FEWEST_WORDS = 5
_LONGEST_SENTENCE = 260

_ADDRESSES_SOMEONE = lazy_regex(
    r"""\b(?:you(?:r|.re|.ve|.ll)?|please|let(?:.s|[ ]me|[ ]us)|thanks?|sorry|(?:can|could|should|shall)[ ]we
    | i(?:.ll|.ve|.m|.d)|we.re|we[ ]can|he|she|maybe
    | i[ ](?:don.t|see|think|thought|found|got|need|will|can|should|guess|mean|noticed?|want|was)
    | my[ ]\w+|we[ ]just|found[ ]it|good[ ](?:catch|point|idea)|think[ ](?:hard\w*|about))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_INTO_THE_CHAT = lazy_regex(
    r"""\b(?:lines?[ ]~?\d+|(?:fix|issue|option|item|step|comment|finding|point|bug|phase|task)[ ]\#?\d{1,2}\b
    | actionable|nitpick|code[ ]reviews?|review[ ](?:comments?|findings?)|commit[ ][0-9a-f]{7}|worth[ ]an?
    | (?:this|the|that)[ ](?:feedback|reviewer|suggestion|screenshot)|as[ ]discussed
    | (?:see|shown|mentioned|described)[ ](?:above|below)|(?:this|that|first|second|last)[ ]one|yes
    | real[ ](?:bug|issue|problem|concern|scenario)|the[ ]plan|key[ ]insight|that.s|^that[ ]is
    | is[ ]right|the[ ]user(?:.s|[ ](?:wants|asked|said)))\b
    | \[bot\]|\b(?:high|medium|low|nit):|\bstill[ ]valid\b
    | \w\.\w+:\d+:|(?<!\S)@[\w.-]+/|https?://
    | ^\W*(?:(?:suggestion|recommendation|verdict|question|consider|wait|valid[ ]point)\b|\d+\W)""",
    re.IGNORECASE | re.VERBOSE,
)
_REPORTS_PROGRESS = lazy_regex(
    r"\btests? (?:now |all |still )?(?:pass|(?:are|is) (?:passing|failing|green))"
    r"|^(?:verified|tested|done)\b",
    re.IGNORECASE,
)
_LEANS_ON_WHAT_CAME_BEFORE = lazy_regex(
    r"""\(|\W*(?:it|its|this|that|these|those|they|both(?![ ]`)|same|so|but|however|and|also|or|then
    | yes|no,|ok|okay|hm+|now|actually|basically|as[ ]expected
    | instead|additionally|for[ ]example|based[ ]on|the[ ](?:other|second|first|same|only|one))(?!\w)
    | [^,;:—]*\bthis[ ](?:is|was|reason)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENS_WITH_A_LABEL = lazy_regex(r"(?!The |Before|Problem|Root cause)(?:[^.:—]|\.\w){1,40}(?::| [—-]) ")
"""As an item of a list does, which is one detail among several."""
_GIVES_A_CAUSE = lazy_regex(r"\b(?:because|so that|otherwise)\b", re.IGNORECASE)
_WORD = lazy_regex(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")  # Chinese and Japanese have no spaces
_LINE_OF_A_FILE = lazy_regex(r"\w\.[a-z]+:\d")
_CODE_SPAN = lazy_regex(r"`[^`]*`")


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


def best_first(reasons: Iterable[Reason], topic: frozenset[str], *, has_body: bool) -> list[Reason]:
    """List the reasons that can be read under a commit whose subject has these terms."""
    worths = [(_worth(reason, topic, has_body=has_body), reason) for reason in reasons]
    return [reason for worth, reason in sorted(worths, key=lambda pair: -pair[0]) if worth]


def is_readable(reason: Reason) -> bool:
    """Tell whether the whole of what was said against some work can be read on its own."""
    text = reason.text
    if reason.speaker == "user":  # a refusal addresses the agent, and opens with "No"
        return is_prose(text, "user") and len(text) <= _LONGEST_SENTENCE and not text.endswith(":")
    return standing_alone(text) == text and tells_why(text)


def tells_why(text: str) -> bool:
    """Tell whether some words plainly give a cause."""
    return bool(_GIVES_A_CAUSE.search(text)) or fitted_model().wording(text).tells_why >= _PLAINLY


def may_tell_why(text: str) -> bool:
    """Tell whether some words probably give a cause, or say what was wrong."""
    wording = fitted_model().wording(text)
    return tells_why(text) or max(wording.tells_why, wording.states_fault) >= _PROBABLY


def may_state_a_fault(text: str) -> bool:
    return fitted_model().wording(text).states_fault >= _PERHAPS


def standing_alone(text: str) -> str:
    """Give the longest run of a quote's sentences that needs no conversation around it. It may be empty."""
    runs = (run for is_fit, run in groupby(sentences_of(text), key=is_statement) if is_fit)
    return max((" ".join(dropwhile(leans_back, run)) for run in runs), key=len, default="")


def leans_back(sentence: str) -> bool:
    """Tell whether a sentence needs the one before it."""
    return bool(_LEANS_ON_WHAT_CAME_BEFORE.match(sentence))


def _worth(reason: Reason, topic: frozenset[str], *, has_body: bool) -> float:
    """Weigh what stands alone of a reason. It is worth nothing unless it is plainly why the work was done.

    An account of the problem is best: it needs no context, and stays true whatever the branch does next.
    """
    text = standing_alone(reason.text)
    terms = terms_of(text)
    if reason.speaker == "thinking" or reason.likelihood < _LEAST_LIKELIHOOD:
        return 0
    if not is_prose(text, reason.speaker) or _LINE_OF_A_FILE.search(text) or "test" in terms - topic:
        return 0
    if has_body and reason.speaker == "assistant":  # it wrote the body too, and would say that again
        return 0
    wording = fitted_model().wording(text)
    worth = reason.likelihood * wording.tells_why * (1 + wording.states_fault)
    shared = len(topic & terms)
    is_on_topic = shared >= (2 if len(topic) > _TERMS_OF_A_SHORT_SUBJECT else 1)
    if has_body and wording.tells_why < _PLAINLY:
        return 0
    if _GIVES_A_CAUSE.search(text):
        # The user's cause need not share a word with what it led to, and a bare subject has few to share.
        is_bare = not has_body and len(topic) <= _TERMS_OF_A_BARE_SUBJECT
        is_users = reason.speaker == "user" and reason.likelihood >= _PLAINLY
        return worth if is_on_topic or is_users or (is_bare and reason.likelihood >= _PERHAPS) else 0
    if not is_on_topic or len(_WORD.findall(text)) < _WORDS_OF_A_REASON:
        return 0
    if wording.tells_why >= _PLAINLY and wording.states_fault >= _PROBABLY:
        return worth
    is_probable = min(reason.likelihood, wording.tells_why) >= _PROBABLY
    return worth if is_probable and shared > 1 and not has_body else 0


def is_prose(text: str, speaker: str) -> bool:
    """Tell whether some words were written out for others to read, and are no note or hasty remark."""
    if speaker == "user":
        return not (text[:1].islower() or text.startswith('"'))
    return text.endswith((".", "。")) and not _OPENS_WITH_A_LABEL.match(text)


def is_statement(sentence: str) -> bool:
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
