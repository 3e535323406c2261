"""Which conversations may still need an observation, as the change log has it."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import CONVERSATION, Consumer, pending_changes
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.message_ids import messages_of
from cursor_chat_history.store.sqlite import Database, read

IN_MID_TURN = "conversation in mid-turn"

OBSERVING = Consumer("observing", [CONVERSATION, IN_MID_TURN])
"""It is always on, so a migration subscribes it."""

_IDLE_MS = 30 * 60_000


class ObservationState(NamedTuple):
    """How far a conversation has been observed. Times are epoch milliseconds."""

    key: int
    """The conversation's."""
    title: str | None
    active_at: int
    turn_ended_at: int
    closing_words: str | None
    observed_until: int
    observed_count: int
    inherited_count: int


def unobserved_keys(store: Store) -> set[int]:
    """Give the keys of the conversations that have changed, or were in mid-turn, since they were observed."""
    return {change.key for change in pending_changes(store, OBSERVING)}


def has_finished_turns(store: Store) -> bool:
    """Tell whether any turn has ended and has yet to be observed."""
    return any(map(is_idle, observation_states(store, unobserved_keys(store))))


def is_idle(conversation: ObservationState) -> bool:
    """Tell whether a conversation's last turn has ended, or has long been silent."""
    has_ended = conversation.turn_ended_at >= conversation.active_at
    return has_ended or conversation.active_at < now_ms() - _IDLE_MS


def observation_states(store: Database, conversation_keys: Collection[int]) -> list[ObservationState]:
    """Tell how far each of these conversations has been observed."""
    # After the clock was put back, the latest time is not that of the last message.
    last_said = f"""SELECT time FROM messages WHERE {messages_of("position", "conversations.key")}
        ORDER BY position DESC LIMIT 1"""
    with read(store) as transaction:
        return transaction.rows(
            ObservationState,
            f"""SELECT key, title,
                iif(updated_at > :now, coalesce(({last_said}), updated_at), updated_at) AS active_at,
                coalesce(turn_ended_at, 0) AS turn_ended_at, closing_words,
                coalesce(observed_until, 0) AS observed_until, observed_count, inherited_count
            FROM conversations
            WHERE key IN :keys""",
            now=now_ms(),
            keys=list(conversation_keys),
        )
