"""Saving an observation for each turn that has finished, and saying so."""

from cursor_chat_history.hooks.observations.titles import title_of
from cursor_chat_history.hooks.observations.turns import new_turns, note_later_commits
from cursor_chat_history.hooks.observations.types import type_of
from cursor_chat_history.hooks.sync.progress import ObservationSaved, Progress
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.recording import observations
from cursor_chat_history.store.recording.observations import Unobserved
from cursor_chat_history.store.schema.instants import now, to_ms

_IDLE_MS = 30 * 60_000
_BATCH = 200


def has_finished_turns(transaction: Transaction) -> bool:
    return any(map(_is_at_rest, observations.unobserved(transaction))) or bool(
        observations.unannounced(transaction)
    )


def observe(store: Store, on_saved: ObservationSaved | None, progress: Progress) -> int:
    with store.reading() as transaction:
        waiting = observations.unobserved(transaction)
    for start in range(0, len(waiting), _BATCH):
        with store.writing() as transaction:
            for conversation in waiting[start : start + _BATCH]:
                _observe_conversation(transaction, conversation)
        progress("Summing up turns", min(start + _BATCH, len(waiting)), len(waiting))
    with store.reading() as transaction:
        saved = observations.unannounced(transaction)
    if saved and on_saved:
        on_saved(saved)
        with store.writing() as transaction:
            observations.mark_announced(transaction, saved)
    return len(saved)


def _is_at_rest(conversation: Unobserved) -> bool:
    return (
        conversation.turn_ended_at >= conversation.updated_at
        or conversation.updated_at < to_ms(now()) - _IDLE_MS
    )


def _observe_conversation(transaction: Transaction, conversation: Unobserved) -> None:
    at_rest = _is_at_rest(conversation)
    steps = observations.steps_since_observed(transaction, conversation)
    hooked = observations.hooked_edits(transaction, conversation)
    # The next turn's first edits can be in the inbox together with the end of this one.
    ended = [edit for edit in hooked if at_rest or edit.time <= conversation.turn_ended_at]
    turns = new_turns(conversation, steps, ended)
    note_later_commits(turns, observations.committed_work(transaction, conversation.key))
    if not at_rest and (steps or not ended) and turns[-1].ended_at > conversation.turn_ended_at:
        turns.pop()
    for turn in turns:
        if files := dict.fromkeys(turn.read, False) | dict.fromkeys(turn.modified, True):
            title = title_of(turn, conversation.title)
            observations.save_observation(
                transaction, conversation.key, turn.ended_at, type_of(turn, title), title, files
            )
    if turns:
        until = max(conversation.observed_until, *(turn.ended_at for turn in turns))
        count = turns[-1].last_number or conversation.observed_count
        observations.mark_observed(transaction, conversation.key, until, count, wholly=at_rest)
