"""Ranking a conversation's passages, and quoting the best."""

from collections.abc import Iterator, Sequence
from operator import mul

from cursor_chat_history.linker.reasons.passages import Passage, passages_of
from cursor_chat_history.linker.reasons.quoting import as_text, best_sentences
from cursor_chat_history.linker.reasons.signals import Signals, Subject, is_pasted_code, signals_of
from cursor_chat_history.linker.reasons.vocabulary import terms_of
from cursor_chat_history.store import Reason
from cursor_chat_history.store.conversations import Said

# Fitted to model-labelled answers (docs/why.md) and rounded. Those had too few choices among items and
# refusals to tell `picked` and `turned_down`, which are set so that a decision outweighs a likeness.
WEIGHTS = Signals(
    like_lines=2.5,
    like_edit=4,
    like_request=3,
    like_next_step=2,
    like_file=1,
    near_in_turns=2.5,
    near_in_passages=1,
    after_edit=-0.75,
    opens_prompt=1.25,
    by_user=1,
    approved=0.5,
    picked=1,
    turned_down=-2,
    in_plan=0.5,
    explains=0.75,
    length=4,
    narration=-1,
    thinking=-1,
)
_MOST_REASONS = 3
_FAR_BEHIND = 3
_UNRELATED = 0.1
_FEWEST_TERMS = 2


def reasons_for(messages: Sequence[Said], subject: Subject) -> list[Reason]:
    """Choose among the messages up to the end of the edit's turn, the best first. There may be none."""
    wanted = terms_of(f"{subject.lines}\n{subject.edit}")
    reasons: list[Reason] = []
    for passage in _ranked(messages, subject):
        whole = as_text(passage)
        text = best_sentences(whole, wanted)
        if text and not any(_repeats(text, reason.text) for reason in reasons):
            reasons.append(
                Reason(
                    text=text, speaker=passage.speaker, message_number=passage.message.number, passage=whole
                )
            )
        if len(reasons) == _MOST_REASONS:
            break
    return reasons


def weighed(messages: Sequence[Said], subject: Subject) -> list[tuple[Passage, Signals]]:
    passages = passages_of(messages)
    if not passages:
        return []
    numbers = [message.number for message in messages]
    before = set(numbers[: numbers.index(subject.message_number)])
    edit_place = sum(passage.message.number in before for passage in passages)
    return list(zip(passages, signals_of(passages, edit_place, subject), strict=True))


def _ranked(messages: Sequence[Said], subject: Subject) -> Iterator[Passage]:
    """Leave out what is no reason however poor the rest is, and what is far worse than the best."""
    scored = [
        (sum(map(mul, WEIGHTS, signals)), passage, signals) for passage, signals in weighed(messages, subject)
    ]
    scored.sort(key=lambda row: -row[0])
    best = None
    for score, passage, signals in scored:
        if best is not None and score < best - _FAR_BEHIND:
            return
        if _may_be_reason(passage, signals):
            best = score if best is None else best
            yield passage


def _may_be_reason(passage: Passage, signals: Signals) -> bool:
    if signals.turned_down and passage.item:  # it would read as the reverse of what was decided
        return False
    if signals.narration and not (signals.explains or signals.picked or signals.length == 1):
        return False
    if signals.by_user and is_pasted_code(passage.text):
        return False
    if passage.message.role == "notice" and passage.text.endswith(".jsonl"):
        return False  # with a plan, an agent hands over the path of its earlier transcript
    if (
        signals.near_in_turns < 1
        and signals.like_lines + signals.like_edit + signals.like_request < _UNRELATED
    ):
        return False  # an earlier turn was about something else
    is_answer = passage.speaker == "user" and passage.message.tool
    return bool(is_answer) or len(terms_of(passage.text)) > _FEWEST_TERMS


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > 0.8 * len(terms)
