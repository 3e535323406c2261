"""A conversation turn by turn: which turns are this project's, and which had their work committed."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from cursor_chat_history.linker.disclosure.project import Project
from cursor_chat_history.store import Store
from cursor_chat_history.store.conversations import LinkedFile, PlaceUsed, Work, work_of
from cursor_chat_history.store.search import Scope, ids_in_scope


@dataclass
class _Turn:
    numbers: list[int] = field(default_factory=list)
    """Of its messages that were not rewound."""
    worked_here: bool = False
    worked_elsewhere: bool = False
    edits: list[PlaceUsed] = field(default_factory=list)
    """Those of this project's files that were not rewound."""


class Turns:
    """One conversation as one project sees it. Messages are given by their numbers."""

    def __init__(self, store: Store, project: Project, conversation_key: int, conversation_id: str) -> None:
        work = work_of(store, conversation_key)
        self._turns = _turns_of(work, project)
        self.standing = {number for turn in self._turns for number in turn.numbers}
        """Those that were not rewound."""
        self.own_and_standing: set[int] = set()
        """Those of them that are this project's."""
        if _belongs_to(store, project, conversation_id, work):
            self.own_and_standing = _of_this_project(self._turns)
        before = takewhile(lambda message: not message.saw_private, work.messages)
        self.before_private = {message.number for message in before}
        """Those that came before any private passage. The agent may repeat one from then on."""
        self.inherited_count = work.inherited_count
        self.has_rewind = any(message.undone for message in work.messages)

    def committed(self, files: Sequence[LinkedFile], originals_files: Sequence[LinkedFile]) -> set[int]:
        """Pick the turns whose edits reached these files. One with none goes with the next that edits.

        The turns that a fork copied are linked to their commits only in the original.
        """
        by_path = defaultdict(list)
        for file in files:
            by_path[file.path].append(file)
        proven = {number for file in files for number in (*file.writers, *file.evidence)}
        proven.update(
            number for file in originals_files for number in file.writers if number <= self.inherited_count
        )
        numbers = set()
        is_committed = True
        for turn in reversed(self._turns):
            if not proven.isdisjoint(turn.numbers):
                is_committed = True
            elif turn.edits:
                is_committed = any(_may_be_in(edit, by_path[edit.path or ""]) for edit in turn.edits)
            if is_committed:
                numbers.update(turn.numbers)
        return numbers


def _may_be_in(edit: PlaceUsed, files: list[LinkedFile]) -> bool:
    """Where there are no lines to compare, it is enough that the file was committed."""
    return any(not (edit.has_lines and file.writers) for file in files)


def _turns_of(work: Work, project: Project) -> list[_Turn]:
    turns = [_Turn()]
    turn_of: dict[int | None, _Turn] = {None: turns[0]}
    undone = set()
    for message in work.messages:
        if message.is_prompt:
            turns.append(_Turn())
        turn_of[message.number] = turns[-1]
        if message.undone:
            undone.add(message.number)
        else:
            turns[-1].numbers.append(message.number)
    for place in work.places:
        if place.kind == "open":
            continue  # the editor had it open, which is no work
        turn = turn_of[place.message_number]
        owner = project.owner_of(_folder_of(place), place.repository_key, is_work=place.kind == "edit")
        turn.worked_here |= owner == "this project"
        turn.worked_elsewhere |= owner == "another project"
        if owner == "this project" and place.kind == "edit" and place.message_number not in undone:
            turn.edits.append(place)
    return turns


def _folder_of(place: PlaceUsed) -> str:
    return place.location if place.kind == "folder" else posixpath.dirname(place.location)


def _belongs_to(store: Store, project: Project, conversation_id: str, work: Work) -> bool:
    """Tell whether any of the conversation can be known to be this project's."""
    scope = Scope(project.checkout.top, project.checkout.git_dir)
    if not ids_in_scope(store, scope, [conversation_id]):
        return False
    if (
        work.repository_key
        and project.owner_of(work.workspace or "", work.repository_key, is_work=True) == "another project"
    ):
        return False
    # Earlier releases did not note which turn ran a command elsewhere, and the source may be gone.
    placed = {project.top_of(place.repository_key) for place in work.places}
    return placed.issuperset(filter(None, map(project.other_repository_at, work.visited)))


def _of_this_project(turns: list[_Turn]) -> set[int]:
    """A turn of mere talk may be about the work before it or after it, so both must be this project's."""
    foreign = set()
    for order in (range(len(turns)), reversed(range(len(turns)))):
        is_elsewhere = False
        for index in order:
            turn = turns[index]
            if turn.worked_here or turn.worked_elsewhere:
                is_elsewhere = turn.worked_elsewhere
            if is_elsewhere:
                foreign.add(index)
    return {number for index, turn in enumerate(turns) if index not in foreign for number in turn.numbers}
