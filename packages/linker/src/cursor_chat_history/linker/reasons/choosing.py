"""Ranking a conversation's passages, and quoting the best."""

from collections.abc import Sequence
from operator import mul

from cursor_chat_history.linker.reasons.passages import Passage, passages_of
from cursor_chat_history.linker.reasons.quoting import as_text, best_sentences
from cursor_chat_history.linker.reasons.signals import Signals, Subject, signals_of
from cursor_chat_history.linker.reasons.vocabulary import terms_of
from cursor_chat_history.store import Reason
from cursor_chat_history.store.conversations import Said

WEIGHTS = Signals(*[1.0] * len(Signals._fields))
_MOST_REASONS = 3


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


def _ranked(messages: Sequence[Said], subject: Subject) -> list[Passage]:
    scored = [(sum(map(mul, WEIGHTS, signals)), passage) for passage, signals in weighed(messages, subject)]
    return [passage for _, passage in sorted(scored, key=lambda pair: -pair[0])]


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > 0.8 * len(terms)
