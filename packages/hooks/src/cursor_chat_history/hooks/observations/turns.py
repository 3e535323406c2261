"""Cutting a conversation's new work into finished turns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cursor_chat_history.store.recording.observations import Step, TurnEdit, Unobserved
from cursor_chat_history.store.timeline_marks import may_hold_timeline

_LEAD_IN = 300


@dataclass(slots=True)
class Turn:
    prompt: str = ""
    started_at: int = 0
    lead_in: str = ""
    """The exchange before, which is what a prompt such as "go ahead" refers to."""
    ended_at: int = 0
    last_number: int = 0
    opens_conversation: bool = False
    replies: list[str] = field(default_factory=list)
    closing_words: str = ""
    """The reply that came after the last tool call."""
    delegated_tasks: list[str] = field(default_factory=list)
    commit_subjects: list[str] = field(default_factory=list)
    later_subject: str = ""
    """That of a commit which was made afterwards and holds the turn's edits."""
    fills_later_commit: bool = False
    edit_numbers: set[int] = field(default_factory=set)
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


def note_later_commits(turns: list[Turn], commits: list[tuple[str, set[int]]]) -> None:
    """History that is read after the fact already knows where each turn's edits went."""
    for subject, numbers in commits:
        parts = [turn for turn in turns if turn.edit_numbers & numbers]
        for turn in (turn for turn in parts if not turn.later_subject):
            turn.later_subject, turn.fills_later_commit = subject, len(parts) == 1


def _from_steps(conversation: Unobserved, steps: list[Step]) -> Iterator[Turn]:
    turn, last_reply = None, ""
    for step in steps:
        if turn is None or step.role == "user":
            yield from [turn] if turn else []
            lead_in = f"{turn.prompt[:_LEAD_IN]} {last_reply[:_LEAD_IN]}" if turn else ""
            turn = Turn(
                step.text if step.role == "user" else "",
                step.time,
                lead_in,
                opens_conversation=step.number == 1,
            )
        last_reply = step.text if step.role == "assistant" else last_reply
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
    turn.edit_numbers |= {step.number} if step.edits else set()
    turn.delegated_tasks += [step.text] if step.delegates else []
    turn.commit_subjects += step.commit_subjects
    for edit in step.edits:
        turn.add_edit(edit)
    for file_key, location, kind in step.touches:
        if kind in ("read", "shell", "reported") and not may_hold_timeline(location):
            (turn.read if kind == "read" else turn.changed_by_commands)[file_key] = location
