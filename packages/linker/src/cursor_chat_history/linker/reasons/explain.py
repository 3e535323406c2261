"""Explaining some lines: reading what was said of them, and giving their turn and their reasons."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.rank import Ranking, describes_earlier_code
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.reasons.turns import (
    SpokenMessage,
    read_turn,
    said_later,
    said_until_turn_ends,
)
from cursor_chat_history.store import Reason, Store, Turn

MOST_REASONS = 3
MOST_PASSAGES = 8
"""Reasons and related passages together."""


class Explanation(NamedTuple):
    """What is known of why some lines are so."""

    turn: Turn | None
    reasons: list[Reason]
    """Best first. Empty if nobody said why."""
    related: list[Reason]
    """The next best passages, if they were asked for."""


def explain(
    store: Store,
    subject: Subject,
    keywords: Sequence[str] = (),
    *,
    most: int = MOST_REASONS,
    with_related: bool = False,
) -> Explanation:
    """Give a subject's turn and at most so many reasons: those that a model chose, or else the ranker's.

    Passages that have one of the keywords replace the usual reasons, if there are any.
    """
    said = _said_of(store, subject)
    ranking = Ranking(said, subject)
    reasons = _reasons_mentioning(store, said, subject, keywords)[:most] if keywords else []
    if not reasons:
        choice = stored_choice(store, subject)
        chosen = None if choice is None else ranking.chosen(choice)
        reasons = ranking.reasons(most) if chosen is None else chosen[:most]
    related = list(islice(ranking.passages(reasons), MOST_PASSAGES - len(reasons))) if with_related else []
    turn = None
    if subject.conversation_key:
        turn = read_turn(store, subject.conversation_key, subject.message_number)
    if turn:
        turn.agreed_to = ranking.agreed_to()
    return Explanation(turn, reasons, related)


def candidates(store: Store, subject: Subject, count: int) -> list[Reason]:
    """List the best passages for a model to choose among, whether they are above the floor or not."""
    return list(islice(Ranking(_said_of(store, subject), subject).passages(), count))


def with_shared_first(shared: Sequence[Reason], own: Sequence[Reason]) -> list[Reason]:
    """Put a teammate's quotes before the reasons from the commit's message, which a note leaves out."""
    marked = (
        reason.model_copy(update={"before_change": describes_earlier_code(reason.text) or None})
        for reason in shared
    )
    return [*marked, *own][:MOST_REASONS]


def _said_of(store: Store, subject: Subject) -> list[SpokenMessage]:
    if subject.conversation_key is None:
        return []
    return said_until_turn_ends(store, subject.conversation_key, subject.message_number)


def _reasons_mentioning(
    store: Store, said: list[SpokenMessage], subject: Subject, keywords: Sequence[str]
) -> list[Reason]:
    if not (subject.conversation_key and said):
        return []
    later = said_later(store, subject.conversation_key, said[-1].number, keywords=keywords)

    def keyword_count(text: str) -> int:
        return sum(keyword.casefold() in text.casefold() for keyword in keywords)

    ranking = Ranking([*said, *later], subject, lambda passage: keyword_count(passage.text) > 0)
    return ranking.by_count(keyword_count, MOST_REASONS)
