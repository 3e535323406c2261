"""`lines`: lines that the conversation added or removed are in the commit's diff of that file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.attribution.case import FileCase
from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS, FRESH_MS
from cursor_chat_history.store.links import FileAction
from cursor_chat_history.store.text import PART_LENGTH, Lines, Side

SURE_LINES = 3
_LANDED_SHARE = 1 / 3
_SHORTEST_WORDS = 4
_LIKENESS = 0.6
_LONGEST_COMPARED = 500
# As a line reads without its layout. Whoever needs a library writes the same line for it.
_IMPORT = re.compile(
    r"import|from[\w.]+import|#include|using[A-Z]|use\w+::|package[\w.]+$|.*=require|[\w.-]+/[\w./-]+$"
)
_Shares: TypeAlias = dict[FileAction, set[str]]


class Share(NamedTuple):
    """The distinctive lines of a diff that one edit accounts for, without their layout."""

    added: set[str]
    removed: set[str]


def writers(file: FileCase, authored_at: int) -> dict[FileAction, Share]:
    """Share out the file's distinctive lines among the edits. A line has one writer."""
    if file.lines is None or not file.actions:
        return {}
    edits = _by_precedence(file, authored_at)
    added = _share_added(file, file.lines, edits)
    conversations = {edit.conversation_key for edit in edits}
    landed = {key for key in conversations if _has_landed(file, key, added, authored_at)}
    edits = [edit for edit in edits if edit.conversation_key in landed]
    removed = _share_removed(file, file.lines, edits)
    return {edit: Share(added[edit], removed[edit]) for edit in edits if added[edit] or removed[edit]}


def is_import(line: str) -> bool:
    return bool(_IMPORT.match(line))


def _by_precedence(file: FileCase, authored_at: int) -> list[FileAction]:
    """The latest writer before the commit comes first. Later ones can only have been amended in."""

    def precedence(edit: FileAction) -> tuple[bool, int, int, str]:
        came_later = edit.time > authored_at + CLOCK_SLACK_MS
        return came_later, -edit.time, -(edit.message_number or 0), edit.conversation_id

    return sorted(
        (action for action in file.actions if action.has_text or action.kind == "delete"), key=precedence
    )


def _share_added(file: FileCase, diff: Lines, edits: list[FileAction]) -> _Shares:
    """Every edit gets its exact matches before any gets a looser one."""
    left = set(diff.added.distinctive)
    shares: _Shares = defaultdict(set)
    for matches in (_written_exactly, _written_rewrapped, _written_in_part):
        for edit in edits:
            taken = set(matches(edit, diff, left)) if left else set()
            if taken:
                taken = _not_in_any(taken, [lines.added for lines in _committed_since(file, edit)])
            shares[edit] |= taken
            left -= taken
    return shares


def _share_removed(file: FileCase, diff: Lines, edits: list[FileAction]) -> _Shares:
    left = set(diff.removed.distinctive)
    shares: _Shares = {}
    for edit in edits:
        deleted_the_file = edit.kind == "delete" and file.deleted
        removed = left if deleted_the_file else left & edit.lines.removed.all
        spent = [lines.removed for lines in _committed_since(file, edit)] if removed else []
        shares[edit] = _not_in_any(removed, spent)
        left -= shares[edit]
    return shares


def _not_in_any(lines: set[str], sides: list[Side]) -> set[str]:
    return {line for line in lines if not any(side.holds(line) for side in sides)}


def _written_exactly(edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    return lines & edit.lines.added.all


def _written_rewrapped(edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    return edit.lines.added.rewrapped_among(lines)


def _written_in_part(edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    """An edit of a few words, such as `total` to `round(total)`, accounts for the lines that it changed."""
    new = edit.lines.added
    old = edit.lines.removed
    before = diff.removed
    is_of_words = len(new.all) <= 2 and all(words in before.joined for words in old.all)
    if not is_of_words or new.joined in before.joined:
        return ()
    shortest = _SHORTEST_WORDS if old.all else PART_LENGTH
    parts = [part for part in new.distinctive if len(part) >= shortest]
    holding = {line for part in parts for line in lines if part in line}
    if not (holding and old.all):
        return holding
    # A new line that merely uses the new words is not one that the edit changed.
    were = [line for line in before.all if any(words in line for words in old.all)]
    changed = [line.replace(old.joined, new.joined) for line in were]
    return [line for line in holding if line in changed or any(_are_alike(line, was) for was in changed)]


def _are_alike(one: str, other: str) -> bool:
    likeness = SequenceMatcher(None, one[:_LONGEST_COMPARED], other[:_LONGEST_COMPARED], autojunk=False)
    return likeness.quick_ratio() >= _LIKENESS and likeness.ratio() >= _LIKENESS


def _committed_since(file: FileCase, edit: FileAction) -> list[Lines]:
    """If an ancestor made after the edit already has a line, somebody has written that line again."""
    if edit.undated:
        return []
    return [
        change.lines
        for change in file.earlier
        if change.lines and edit.time <= change.authored_at + CLOCK_SLACK_MS
    ]


def _has_landed(file: FileCase, conversation_key: int, added: _Shares, authored_at: int) -> bool:
    """Tell whether a conversation's work on the file is in the commit, rather than a line or two by chance.

    Whoever discards an edit and writes their own replaces the same old lines, and may need the same import.
    """
    own = [action for action in file.actions if action.conversation_key == conversation_key]
    fresh = [edit for edit in own if authored_at - edit.time <= FRESH_MS]
    if sum(len(added[edit]) for edit in fresh) >= SURE_LINES:
        return True
    for edit in own:
        if _removal_is_in(file, edit) and not edit.lines.added.distinctive:
            return True
        if not added[edit]:
            continue
        # What is left of an edit that was committed long ago is matched all too easily.
        expected = _still_to_commit(file, edit)
        if len(added[edit]) < SURE_LINES and edit not in fresh:
            expected = edit.lines.added.distinctive
        if len(added[edit]) >= _LANDED_SHARE * len(expected):
            return True
    return False


def _removal_is_in(file: FileCase, edit: FileAction) -> bool:
    if edit.kind == "delete":
        return file.deleted
    return bool(file.lines and edit.lines.removed.all & file.lines.removed.distinctive)


def _still_to_commit(file: FileCase, edit: FileAction) -> frozenset[str]:
    later = (action for action in file.actions if action.time >= edit.time and action is not edit)
    taken_back = (action.lines.removed.all for action in later)
    committed = (change.lines.added.all for change in file.earlier if change.lines)
    return edit.lines.added.distinctive.difference(*taken_back, *committed)
