"""Saving an observation for each turn that has finished."""

from collections.abc import Iterator, Sequence

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.observations import main_work
from cursor_chat_history.linker.observations.backlog import IN_MID_TURN, OBSERVING, is_at_rest
from cursor_chat_history.linker.observations.titles import title_of
from cursor_chat_history.linker.observations.turns import Turn, by_repository, new_turns, note_later_commits
from cursor_chat_history.linker.observations.types import type_of
from cursor_chat_history.linker.progress import Progress
from cursor_chat_history.store import Store
from cursor_chat_history.store.changes import Advance, Change, pending_changes, position_of, rule_version
from cursor_chat_history.store.observations import (
    NewObservation,
    NewWork,
    Observed,
    ObservedSoFar,
    observed_so_far,
    read_new_work,
    save_observations,
    wanted_conversations,
)

_BATCH = 200


def observe(store: Store, copies: Copies, progress: Progress) -> int:
    """Observe the conversations that have changed, and return how many observations were saved."""
    if rule_version(store, "titles") < main_work.RULES_VERSION:
        main_work.title_by_main_work(store, None)
    changes = pending_changes(store, OBSERVING)
    seen: set[int] = set()
    saved = 0
    for start in range(0, len(changes), _BATCH):
        batch = changes[start : start + _BATCH]
        changed = {change.key for change in batch} - seen
        seen |= changed
        keys = wanted_conversations(store, changed)
        results, later = _observe_all(store, copies, keys)
        saved += sum(len(observed.observations) for observed in results)
        save_observations(store, results, Advance(OBSERVING, batch[-1].position, later))
        main_work.title_by_main_work(store, keys)
        progress("Summing up turns", start + len(batch), len(changes))
    return saved


def observe_now(store: Store, copies: Copies, conversation_keys: Sequence[int]) -> None:
    """Observe these conversations, whether or not a sync would."""
    for start in range(0, len(conversation_keys), _BATCH):
        results, later = _observe_all(store, copies, conversation_keys[start : start + _BATCH])
        save_observations(store, results, Advance(OBSERVING, position_of(store, OBSERVING), later))


def _observe_all(store: Store, copies: Copies, keys: Sequence[int]) -> tuple[list[Observed], list[Change]]:
    """Also gives the changes that bring back those which are in the middle of a turn."""
    results = []
    later = []
    for conversation in observed_so_far(store, keys):
        at_rest = is_at_rest(conversation)
        work = _without_timelines(read_new_work(store, conversation), copies)
        observed = _observe_conversation(conversation, work, at_rest=at_rest)
        if observed:
            results.append(observed)
        if not at_rest:
            later.append(Change(IN_MID_TURN, conversation.key))
    return results, later


def _without_timelines(work: NewWork, copies: Copies) -> NewWork:
    """A timeline does not tell of reading or editing a timeline's file."""
    is_timeline = copies.may_hold_timeline
    for step in work.steps:
        step.edits = [edit for edit in step.edits if edit.is_observed or not is_timeline(edit.file.location)]
        step.touches = [(file, kind) for file, kind in step.touches if not is_timeline(file.location)]
    return work._replace(
        hooked_edits=[edit for edit in work.hooked_edits if not is_timeline(edit.file.location)]
    )


def _observe_conversation(conversation: ObservedSoFar, work: NewWork, *, at_rest: bool) -> Observed | None:
    # The next turn's first edits can be in the inbox together with the end of this one.
    ended = [edit for edit in work.hooked_edits if at_rest or edit.time <= conversation.turn_ended_at]
    turns = new_turns(conversation, work.steps, ended)
    note_later_commits(turns, work.commits)
    is_only_hooked = ended and not work.steps
    if not at_rest and not is_only_hooked and turns[-1].ended_at > conversation.turn_ended_at:
        turns.pop()
    if not turns:
        return None
    private_from = work.first_private_number
    for turn in turns:
        # We do not know the words that were private, and the agent may repeat them from then on.
        turn.may_be_quoted = private_from is None or 0 < turn.last_number < private_from
    return Observed(
        conversation.key,
        [observation for turn in turns for observation in _observations_of(turn, conversation.title)],
        until=turns[-1].ended_at,
        highest_number=max(conversation.observed_count, *(turn.last_number for turn in turns)),
    )


def _observations_of(turn: Turn, conversation_title: str | None) -> Iterator[NewObservation]:
    if turn.was_told_by_hooks and not turn.edits:
        return
    for part in by_repository(turn):
        title = title_of(part, conversation_title)
        files = {file.key: False for file in part.read} | {file.key: True for file in part.modified}
        edit_keys = [edit.key for edit in part.edits]
        yield NewObservation(part.ended_at, type_of(part, title), title, part.last_number, files, edit_keys)
