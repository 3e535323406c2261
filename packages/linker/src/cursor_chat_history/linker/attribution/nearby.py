"""The conversations that may explain a commit which no evidence does. They are guesses, and never links."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.attribution.score import FOLLOW_UP_MS
from cursor_chat_history.store.commits import StoredCommit
from cursor_chat_history.store.links import Hint, NewLink, NewNearby, RecentConversation

_SHOWN = 3
_ACTIVE_MS = 15 * 60_000
# Each is far below any link's. Within a kind, the more recent conversation comes first.
_CONFIDENCE: dict[Hint, float] = {"unproven": 0.12, "follow-up": 0.12, "looked": 0.08, "active": 0.04}
_FOR_RECENCY = 0.07


class Leads(NamedTuple):
    unproven: Sequence[NewLink]
    with_work_left: Collection[int]
    """The conversations whose edits of the commit's files are not in it."""


def nearby(commit: StoredCommit, going_on: Sequence[RecentConversation], leads: Leads) -> list[NewNearby]:
    """Rank the guesses."""
    ages = {recent.conversation_key: commit.authored_at - recent.active_at for recent in going_on}
    guesses = {
        link.conversation_key: NewNearby(
            conversation_key=link.conversation_key,
            hint="unproven",
            confidence=_confidence("unproven", ages.get(link.conversation_key, FOLLOW_UP_MS)),
            files=link.files,
            message_numbers=link.message_numbers,
        )
        for link in leads.unproven
    }
    for recent in going_on:
        key = recent.conversation_key
        hint = _hint(recent, ages[key])
        if hint and key not in guesses and key not in leads.with_work_left:
            guesses[key] = NewNearby(
                conversation_key=key,
                hint=hint,
                confidence=_confidence(hint, ages[key]),
                files=sorted(recent.paths),
                message_numbers=[recent.message_number],
            )
    return sorted(guesses.values(), key=lambda guess: (-guess.confidence, guess.conversation_key))[:_SHOWN]


def _hint(recent: RecentConversation, age_ms: int) -> Hint | None:
    if recent.paths:
        return "follow-up" if recent.has_authors_commit else "looked"
    return "active" if age_ms <= _ACTIVE_MS else None


def _confidence(hint: Hint, age_ms: int) -> float:
    return round(_CONFIDENCE[hint] + _FOR_RECENCY * (1 - age_ms / FOLLOW_UP_MS), 4)
