"""`files`: the conversation worked on the commit's files in a way that left no lines to compare."""

from collections import defaultdict
from dataclasses import dataclass, field

from cursor_chat_history.linker.attribution.case import Case, FileCase
from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS
from cursor_chat_history.store.links import FileAction
from cursor_chat_history.store.text import Side


@dataclass
class FileSupport:
    """What one conversation did to the commit's files."""

    possible: dict[str, list[FileAction]] = field(default_factory=dict)
    """By path, the actions that could be in the commit."""
    absent: set[str] = field(default_factory=set)
    """The paths where it made edits that are not in the commit."""

    @property
    def actions(self) -> list[FileAction]:
        return [action for actions in self.possible.values() for action in actions]


def support_by_conversation(case: Case) -> dict[int, FileSupport]:
    found: dict[int, FileSupport] = defaultdict(FileSupport)
    for file in case.files:
        # Whatever was done before the file's last commit went into that one, or nowhere.
        # What was done after this commit was authored may have been amended in, but only lines can show it.
        committed = max((change.authored_at + CLOCK_SLACK_MS for change in file.earlier), default=0)
        for action in file.actions:
            if not committed < action.time <= case.commit.authored_at + CLOCK_SLACK_MS:
                continue
            if _could_be_in(file, action):
                found[action.conversation_key].possible.setdefault(file.path, []).append(action)
            elif not _was_amended_in(file, action):
                found[action.conversation_key].absent.add(file.path)
    for support in found.values():
        for path in support.absent:
            support.possible.pop(path, None)
    return dict(found)


def _was_amended_in(file: FileCase, action: FileAction) -> bool:
    written = action.lines.added.distinctive
    return any(change.lines and written & change.lines.added.all for change in file.earlier)


def _could_be_in(file: FileCase, action: FileAction) -> bool:
    if file.lines is None or not action.has_text:
        return action.kind != "delete" or file.deleted
    if action.lines.added.distinctive or action.lines.removed.distinctive:
        return False  # the evidence of lines has had its say
    # An edit of only trivial lines proves nothing by itself, unless those are all that the commit changed.
    is_trivial_diff = not (file.lines.added.distinctive or file.lines.removed.distinctive)
    sides = [(action.lines.added, file.lines.added), (action.lines.removed, file.lines.removed)]
    return all(_fits(edited, committed, is_trivial_diff) for edited, committed in sides)


def _fits(edited: Side, committed: Side, is_trivial_diff: bool) -> bool:
    if not all(map(committed.holds, edited.all)):
        return False
    return is_trivial_diff or len(committed.all) <= len(edited.all)
