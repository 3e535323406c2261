"""Judging words by their phrases: whether they tell what the code cannot.

What the code cannot tell is a cause, a constraint, a fault, or a way that was not taken.
"""

import re

from cursor_chat_history.store import Reason
from cursor_chat_history.store.marks import has_mark


def _phrases(*lines: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(lines)})\b", re.IGNORECASE)


_CAUSE = _phrases(
    r"because|since (?:it|we|the|they|this|that|there|an?)|so that",
    r"(?<!, )otherwise(?! (?:return|use|the user)\b)|due to|in order to",
    r"root cause|reason (?:is|was|for)|that.s why|which means|caus(?:es|ed|ing)",
    r"to (?:avoid|prevent)|avoids|prevents|avoiding|preventing",
    r"would (?:\w+ly )?(?:break|fail|lose|leak|cause|be lost|create|miss|block|hang|overwrite)",
    r"so (?:it|we|they|users?|the \w+) (?:can|do|does|won|never|would|must)\S*",
    r"weil|damit|porque|parce que|perché|omdat|ponieważ|потому|чтобы|иначе",
)
_CAUSE_UNSPACED = re.compile("因为|因為|否则|ために|なので|ないと|때문")
_CONSTRAINT = _phrases(
    r"must|never|cannot|can.t|has to|not allowed|requires?|required by|shouldn.t|should not",
    r"on purpose|intentional(?:ly)?|deliberate(?:ly)?|backwards?.compat\w*",
    r"(?:does|do)(?:n.t| not) (?:support|allow|accept|respect|work)|rejects",
    r"only (?:accepts?|allows?|supports?|works?)|at most|limit(?:ed)? (?:is|of|to)",
)
_FAULT = _phrases(
    r"bug|race|deadlocks?|leak(?:s|ed)?|crash(?:es|ed)?|panics?|hangs?|corrupt\w*|broken|breaks|broke",
    r"fails|failed|failing|wrong(?:ly)?|incorrect(?:ly)?|silently|stale|data loss|regression|mismatch",
    r"flak[ey]y?|times out|(?:problem|issue) (?:is|was)|fixed",
    r"too (?:slow|late|early|long|short|many|large|much)",
)
_OTHER_WAY = _phrases(r"instead of|rather than|no longer|we tried|rejected|not needed|no need")
# What a run of the tests showed, and the state of the work, say nothing of the code.
_PROGRESS = _phrases(
    r"tests? (?:now |all |still )?(?:pass(?:es|ed|ing)?|(?:is|are) (?:now )?(?:passing|green))",
    r"lint\w*|compil(?:e|es|ation)|unused (?:import|variable|param)\w*|pre-existing|merge conflicts?",
    r"failing tests?|tests? (?:is |are |was |were )?(?:fail\w*|expects?)|cannot use|undefined:|nitpick",
    r"let me|i (?:also |still )?need to|i.ll|actually,? wait|wait,",
    r"\d+ (?:passed|failed)|my recommendation|already addressed|same bug|can you (?:check|review|validate)",
)
# A report of what was changed is what the code shows, unless it goes on to say why.
_REPORTS = re.compile(
    r"\W*(?:(?:done|fixed|passes)\W+)?(?:i.ve |i )?"
    r"(?:add(?:ed)?|changed?|updated?|removed?|renamed?|replaced?|created?|moved?|can we|how about)\b",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(r"""`[^`]*`|"[^"]*"|\S*\w/\w\S*""")
_FEWEST_WORDS = 5


def worth_of(reason: Reason) -> int:
    """Score how much a quote tells that the code cannot.

    It is 0 for a plain request or report. The more kinds of thing it tells, the higher.
    """
    text = reason.text
    prose = _NOT_PROSE.sub("", text)
    is_users = reason.speaker == "user"
    if reason.speaker == "thinking" or has_mark(text) or _PROGRESS.search(prose):
        return 0
    if text.startswith("/") or text.endswith((":", "?")):
        return 0
    if _CAUSE_UNSPACED.search(prose):
        return 2 + is_users
    if len(prose.split()) < _FEWEST_WORDS or len(prose) * 2 < len(text):
        return 0
    if _REPORTS.match(prose) and not (_CAUSE.search(prose) or _CONSTRAINT.search(prose)):
        return int(bool(_FAULT.search(prose) or _OTHER_WAY.search(prose)))
    kinds = ((_CAUSE, 2), (_CONSTRAINT, 2), (_FAULT, 2), (_OTHER_WAY, 1))
    worth = sum(points for phrases, points in kinds if phrases.search(prose))
    return worth + is_users if worth else 0
