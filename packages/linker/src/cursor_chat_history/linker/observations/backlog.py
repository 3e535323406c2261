"""Which conversations may still need an observation, as the change log has it."""

from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import CONVERSATION, Consumer, pending_changes
from cursor_chat_history.store.observations import ObservedSoFar, observed_so_far
from cursor_chat_history.store.times import now_ms

IN_MID_TURN = "conversation in mid-turn"

OBSERVING = Consumer("observing", [CONVERSATION, IN_MID_TURN])

_IDLE_MS = 30 * 60_000


def unobserved_keys(store: Store) -> set[int]:
    return {change.key for change in pending_changes(store, OBSERVING)}


def has_finished_turns(store: Store) -> bool:
    return any(map(is_at_rest, observed_so_far(store, unobserved_keys(store))))


def is_at_rest(conversation: ObservedSoFar) -> bool:
    has_ended = conversation.turn_ended_at >= conversation.active_at
    return has_ended or conversation.active_at < now_ms() - _IDLE_MS
