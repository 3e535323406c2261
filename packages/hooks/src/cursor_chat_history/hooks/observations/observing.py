"""Saving an observation for each turn that has finished."""

from collections.abc import Iterator

from cursor_chat_history.hooks.observations.titles import title_of
from cursor_chat_history.hooks.observations.turns import Turn, by_repository, new_turns, note_later_commits
from cursor_chat_history.hooks.observations.types import type_of
from cursor_chat_history.hooks.sync.progress import Progress
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.recording import observations
from cursor_chat_history.store.recording.observations import NewObservation, Unobserved
from cursor_chat_history.store.recording.timeline_backlog import has_unannounced
from cursor_chat_history.store.schema.instants import now, to_ms

_IDLE_MS = 30 * 60_000
_BATCH = 200


def has_finished_turns(transaction: Transaction) -> bool:
    return any(map(_is_at_rest, observations.unobserved(transaction))) or has_unannounced(transaction)


def observe(store: Store, progress: Progress) -> int:
    """Returns how many observations were saved."""
    with store.reading() as transaction:
        waiting = observations.unobserved(transaction)
    saved = 0
    for start in range(0, len(waiting), _BATCH):
        with store.writing() as transaction:
            for conversation in waiting[start : start + _BATCH]:
                saved += _observe_conversation(transaction, conversation)
        progress("Summing up turns", min(start + _BATCH, len(waiting)), len(waiting))
    return saved


def _is_at_rest(conversation: Unobserved) -> bool:
    has_ended = conversation.turn_ended_at >= conversation.active_at
    return has_ended or conversation.active_at < to_ms(now()) - _IDLE_MS


def _observe_conversation(transaction: Transaction, conversation: Unobserved) -> int:
    at_rest = _is_at_rest(conversation)
    steps = observations.steps_since_observed(transaction, conversation)
    hooked = observations.hooked_edits(transaction, conversation)
    # The next turn's first edits can be in the inbox together with the end of this one.
    ended = [edit for edit in hooked if at_rest or edit.time <= conversation.turn_ended_at]
    turns = new_turns(conversation, steps, ended)
    note_later_commits(turns, observations.committed_work(transaction, conversation.key))
    if not at_rest and (steps or not ended) and turns[-1].ended_at > conversation.turn_ended_at:
        turns.pop()
    if not turns:
        return 0
    first_private = observations.first_private_number(transaction, conversation.key)
    for turn in turns:
        # We do not know the words that were private, and the agent may repeat them from then on.
        turn.may_be_quoted = first_private is None or 0 < turn.last_number < first_private
    new = [observation for turn in turns for observation in _observations_of(turn, conversation.title)]
    for observation in new:
        observations.save_observation(transaction, conversation.key, observation)
    count = max(conversation.observed_count, *(turn.last_number for turn in turns))
    observations.mark_observed(transaction, conversation.key, turns[-1].ended_at, count, wholly=at_rest)
    return len(new)


def _observations_of(turn: Turn, conversation_title: str | None) -> Iterator[NewObservation]:
    if turn.was_told_by_hooks and not turn.edits:
        return
    for part in by_repository(turn):
        title = title_of(part, conversation_title)
        files = {file.key: False for file in part.read} | {file.key: True for file in part.modified}
        edit_keys = [edit.key for edit in part.edits]
        yield NewObservation(part.ended_at, type_of(part, title), title, part.last_number, files, edit_keys)
