"""Cutting a conversation's new work into finished turns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cursor_chat_history.store.observations import (
    CommittedWork,
    ObservedSoFar,
    Step,
    TurnEdit,
    TurnFile,
)


@dataclass(slots=True)
class Turn:
    prompt: str = ""
    started_at: int = 0
    ended_at: int = 0
    last_number: int = 0
    undone: bool = False
    opens_conversation: bool = False
    may_be_quoted: bool = True
    """Otherwise its title names only files."""
    was_told_by_hooks: bool = False
    """Some of its edits have an observation already."""
    replies: list[str] = field(default_factory=list)
    closing_words: str = ""
    """The reply that came after the last tool call."""
    delegated_tasks: list[str] = field(default_factory=list)
    commit_subjects: list[str] = field(default_factory=list)
    later_subject: str = ""
    """That of a commit which was made afterwards and holds the turn's edits."""
    fills_later_commit: bool = False
    shared_subject: str = ""
    """That of a commit which holds the turn's edits, and is mostly others' work."""
    edit_numbers: set[int] = field(default_factory=set)
    edits: list[TurnEdit] = field(default_factory=list)
    changed_by_commands: list[TurnFile] = field(default_factory=list)
    read: list[TurnFile] = field(default_factory=list)

    @property
    def modified(self) -> list[TurnFile]:
        return list(dict.fromkeys([*(edit.file for edit in self.edits), *self.changed_by_commands]))


def new_turns(conversation: ObservedSoFar, steps: list[Step], hooked: list[TurnEdit]) -> list[Turn]:
    """A turn that goes on after it was observed, say once a permission is given, yields only the rest."""
    turns = list(_from_steps(conversation, steps))
    if not turns:
        turns = [Turn(opens_conversation=not conversation.observed_until)]
    for edit in hooked:
        turn = next((turn for turn in reversed(turns) if turn.started_at <= edit.time), turns[0])
        turn.edits.append(edit)
        turn.ended_at = max(turn.ended_at, edit.time)
    if conversation.closing_words and conversation.turn_ended_at >= turns[-1].ended_at:
        turns[-1].closing_words = conversation.closing_words
    return turns


def note_later_commits(turns: list[Turn], commits: list[CommittedWork]) -> None:
    """History that is read after the fact already knows where each turn's edits went."""
    for commit in commits:
        parts = [turn for turn in turns if turn.edit_numbers.intersection(commit.message_numbers)]
        for turn in parts:
            if not commit.is_mostly_its_own:
                turn.shared_subject = turn.shared_subject or commit.subject
            elif not turn.later_subject:
                turn.later_subject = commit.subject
                turn.fills_later_commit = len(parts) == 1


def by_repository(turn: Turn) -> list[Turn]:
    """A part for each repository that it changed, or else read. Words about two belong in neither."""
    keys = dict.fromkeys(file.repository_key for file in turn.modified or turn.read)
    return [
        replace(
            turn,
            may_be_quoted=turn.may_be_quoted and len(keys) == 1,
            edits=[edit for edit in turn.edits if edit.file.repository_key == key],
            changed_by_commands=[file for file in turn.changed_by_commands if file.repository_key == key],
            read=[file for file in turn.read if file.repository_key == key],
        )
        for key in keys
    ]


def _from_steps(conversation: ObservedSoFar, steps: list[Step]) -> Iterator[Turn]:
    turn = None
    for step in steps:
        if turn is None or step.role == "user" or step.undone != turn.undone:
            if turn:
                yield turn
            prompt = step.text if step.role == "user" else ""
            turn = Turn(prompt, step.time, undone=step.undone, opens_conversation=step.number == 1)
        turn.ended_at = max(turn.ended_at, step.time)
        turn.last_number = max(turn.last_number, step.number)
        is_new = step.number > conversation.observed_count
        if is_new:
            _add_words(turn, step)
        _add_edits(turn, step, is_new)
    if turn:
        yield turn


def _add_words(turn: Turn, step: Step) -> None:
    if step.role == "assistant":
        turn.replies.append(step.text)
        turn.closing_words = step.text
    if step.delegates:
        turn.delegated_tasks.append(step.text)
    turn.commit_subjects += step.commit_subjects
    for file, kind in step.touches:
        if kind == "read":
            turn.read.append(file)
        elif kind in ("shell", "reported"):
            turn.changed_by_commands.append(file)


def _add_edits(turn: Turn, step: Step, is_new: bool) -> None:
    """A call that we have seen before may have got its edit only since."""
    for edit in step.edits:
        if edit.is_observed:
            turn.was_told_by_hooks |= is_new
        else:
            turn.edits.append(edit)
            turn.edit_numbers.add(step.number)
            turn.closing_words = ""
