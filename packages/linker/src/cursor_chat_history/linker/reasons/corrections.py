"""The passages that were taken back: by their speaker, by the other side, or by how they are introduced."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cursor_chat_history.linker.reasons.passages import Passage, terms_of
from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.linker.reasons.turns import DENIES
from cursor_chat_history.store.patterns import lazy_regex

_CORRECTS = lazy_regex(
    r"""\b(?:i\ was\ (?:wrong|mistaken)|i\ mis(?:read|diagnosed|understood)|scratch\ that|red\ herring
    |i\ mixed\ (?:that|it|them|those)\ up|das\ war\ falsch|ich\ (?:lag\ falsch|habe\ mich\ geirrt)
    |my\ (?:\w+\ )?(?:guess|theory|hypothesis|diagnosis|assumption|analysis)\b
        [^.]{0,40}\ was\ (?:wrong|incorrect|off)
    |that(?:.s|\ is|\ was)(?:n.t|\ not)\ (?:it\b|the\ (?:cause|problem|issue|reason))
    |the\ (?:real|actual)\ (?:root\ )?(?:cause|culprit)\ (?:is|was))""",
    re.IGNORECASE | re.VERBOSE,
)
_RULES_OUT = lazy_regex(
    r"""\b(?:not\ (?:to\ be\ )?the\ (?:cause|problem|issue)|ruled\ out
    |rejected\ (?:options|ideas|alternatives)
    |(?:claims|assumptions|explanations|theories|guesses)\b.{0,60}\b(?:false|untrue|wrong|incorrect))""",
    re.IGNORECASE | re.VERBOSE,
)
_DISOWNS = lazy_regex(
    r"(?:he|she|they|that|this)(?:.s|.re| is| are| was| were) (?:mistaken|wrong|false|not true)\b", re.I
)
_SAYS_NO = lazy_regex(r"\W*no[.,!]", re.IGNORECASE)
_LONGEST_ASIDE = 100
_TERMS_OF_A_CLAIM = 2
_AGENT = ("assistant", "thinking")


def taken_back(passages: Sequence[Passage], since_turn: int) -> set[int]:
    """Find them, by their indexes. A speaker's own corrections are sought from a turn on."""
    return {
        *_corrected(passages, _AGENT, since_turn),
        *_corrected(passages, ("user",), since_turn),
        *_ruled_out(passages),
        *_answered_with_no(passages),
        *_denied(passages),
    }


def _corrected(passages: Sequence[Passage], speakers: Sequence[str], since_turn: int) -> Iterator[int]:
    """Find what one side said last before it called itself wrong, in an earlier message."""
    said_last: list[int] = []
    saying: list[int] = []
    for index, passage in enumerate(passages):
        if passage.speaker not in speakers or passage.turn < since_turn:
            continue
        if saying and passages[saying[0]].message != passage.message:
            # "Let me check" often stands between a guess and its correction.
            is_aside = len(saying) == 1 and len(passages[saying[0]].text) < _LONGEST_ASIDE
            said_last = [*said_last[-1:], *saying] if is_aside else saying
            saying = []
        saying.append(index)
        if _CORRECTS.search(passage.text):
            yield from (other for other in said_last if not _CORRECTS.search(passages[other].text))


def _ruled_out(passages: Sequence[Passage]) -> Iterator[int]:
    """Find the items of a list that is introduced as what is false, not the cause, or not chosen."""
    is_ruled_out = False
    for index, passage in enumerate(passages):
        if not passage.is_listed or passage.position == 0:
            leads_in = passage.is_heading or passage.text.endswith(":")
            is_ruled_out = leads_in and bool(_RULES_OUT.search(passage.text))
        elif is_ruled_out:
            yield index


def _answered_with_no(passages: Sequence[Passage]) -> Iterator[int]:
    """Find somebody's words that were quoted and called wrong, and a guess that the agent said no to."""
    for index, (passage, answer) in enumerate(pairwise(passages)):
        if passage.text.startswith(">") and _DISOWNS.match(answer.text):
            yield index
        elif passage.speaker == "user" and answer.speaker == "assistant" and _SAYS_NO.match(answer.text):
            is_one_question = passage.text.endswith("?") and len(sentences_of(passage.text)) == 1
            if is_one_question:
                yield index


def _denied(passages: Sequence[Passage]) -> Iterator[int]:
    """Find the agent's claims that the next prompt calls wrong, by the words that go with that."""
    for denial in passages:
        if denial.speaker == "user" and DENIES.match(denial.text):
            terms = terms_of(sentences_of(denial.text)[0])
            if len(terms) <= _TERMS_OF_A_CLAIM:  # "That is wrong." leaves it to the next sentence
                terms = terms_of(" ".join(sentences_of(denial.text)[:2]))
            for index, passage in enumerate(passages):
                is_before = passage.turn == denial.turn - 1 and passage.speaker in _AGENT
                if is_before and len(terms & terms_of(passage.text)) >= _TERMS_OF_A_CLAIM:
                    yield index
