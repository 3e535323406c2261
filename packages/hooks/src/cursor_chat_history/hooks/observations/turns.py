"""Cutting a conversation's new work into finished turns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cursor_chat_history.store.recording.observations import Step, TurnEdit, Unobserved
from cursor_chat_history.store.timeline_marks import may_hold_timeline


@dataclass(slots=True)
class Turn:
    prompt: str = ""
    started_at: int = 0
    ended_at: int = 0
    last_number: int = 0
    opens_conversation: bool = False
    replies: list[str] = field(default_factory=list)
    closing_words: str = ""
    """The reply that came after the last tool call."""
    commit_subjects: list[str] = field(default_factory=list)
    edits: list[TurnEdit] = field(default_factory=list)
    changed_by_commands: dict[int, str] = field(default_factory=dict)
    read: dict[int, str] = field(default_factory=dict)

    @property
    def modified(self) -> dict[int, str]:
        return {edit.file_key: edit.location for edit in self.edits} | self.changed_by_commands

    def add_edit(self, edit: TurnEdit) -> None:
        if not may_hold_timeline(edit.location):
            self.edits.append(edit)
        self.ended_at = max(self.ended_at, edit.time)


def new_turns(conversation: Unobserved, steps: list[Step], hooked: list[TurnEdit]) -> list[Turn]:
    """A turn that goes on after it was observed, say once a permission is given, yields only the rest."""
    turns = list(_from_steps(conversation, steps)) or [
        Turn(opens_conversation=not conversation.observed_until)
    ]
    for edit in hooked:
        next((turn for turn in reversed(turns) if turn.started_at <= edit.time), turns[0]).add_edit(edit)
    if conversation.closing_words and conversation.turn_ended_at >= turns[-1].ended_at:
        turns[-1].closing_words = conversation.closing_words
    return turns


def _from_steps(conversation: Unobserved, steps: list[Step]) -> Iterator[Turn]:
    turn = None
    for step in steps:
        if turn is None or step.role == "user":
            yield from [turn] if turn else []
            turn = Turn(
                step.text if step.role == "user" else "", step.time, opens_conversation=step.number == 1
            )
        turn.ended_at, turn.last_number = max(turn.ended_at, step.time), step.number
        is_new = (
            step.number > conversation.observed_count
            if step.time_inferred
            else step.time > conversation.observed_until
        )
        if is_new:
            _add_step(turn, step)
    yield from [turn] if turn else []


def _add_step(turn: Turn, step: Step) -> None:
    if step.role == "assistant":
        turn.replies.append(step.text)
        turn.closing_words = step.text
    elif step.edits:
        turn.closing_words = ""
    turn.commit_subjects += step.commit_subjects
    for edit in step.edits:
        turn.add_edit(edit)
    for file_key, location, kind in step.touches:
        if kind in ("read", "shell", "reported") and not may_hold_timeline(location):
            (turn.read if kind == "read" else turn.changed_by_commands)[file_key] = location
