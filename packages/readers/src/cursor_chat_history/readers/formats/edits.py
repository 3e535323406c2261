"""The forms in which agents describe a change, each turned into hunks and added and removed lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.formats.hunks import hunks_between, hunks_of
from cursor_chat_history.store import Edit, EditAction
from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.hunks import DIVIDER, one_sided

_PATCH_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_PATCH_MOVE = re.compile(r"^\*\*\* Move to: (.+)$", re.MULTILINE)
_PATCH_ACTIONS: dict[str, EditAction] = {"Add": "create", "Update": "update", "Delete": "delete"}

# Agents miscount a hunk's lines, so a header is known by the hunk that follows it.
_DIFF_FILE_HEADER = re.compile(r"^--- ([^\t\n]++)[^\n]*+\n\+\+\+ ([^\t\n]++)[^\n]*+\n(?=@@)", re.MULTILINE)
_NO_FILE = "/dev/null"
_MAIL_SIGNATURE = "\n-- \n"


def edit_from_texts(path: str, old: str, new: str, action: EditAction = "update") -> Edit:
    """Make an edit from a snippet or a whole file, before and after. Lines on both sides are context."""
    before = lines_of(old)
    after = lines_of(new)
    added = _lines_without(after, before)
    removed = _lines_without(before, after)
    return Edit(path, added, removed, action, hunks=hunks_between(before, after), before=before, after=after)


def edit_from_block(path: str, lines: list[str], action: EditAction = "update") -> Edit:
    """Make an edit that put these lines in one place."""
    return Edit(path, lines, action=action, hunks=[one_sided("+", lines)] if lines else [])


def edit_from_replacements(path: str, replacements: Iterable[tuple[str, str]]) -> Edit:
    """Make one edit from several (old, new) snippets applied to one file."""
    edits = [edit_from_texts(path, old, new) for old, new in replacements]
    return Edit(
        path,
        [line for edit in edits for line in edit.added],
        [line for edit in edits for line in edit.removed],
        hunks=[hunk for edit in edits for hunk in edit.hunks],
        before=[line for edit in edits for line in edit.before],
        after=[line for edit in edits for line in edit.after],
    )


def edit_from_hunks(path: str, lines: Sequence[str], action: EditAction = "update") -> Edit:
    """Make an edit from the lines of a diff, with no file header among them."""
    added = []
    removed = []
    before = []
    after = []
    for line in lines:
        mark = line[:1]
        text = line[1:]
        if mark == "+":
            added.append(text)
            after.append(text)
        elif mark == "-":
            removed.append(text)
            before.append(text)
        elif line != DIVIDER:
            before.append(text)
            after.append(text)
    return Edit(path, added, removed, action, hunks=hunks_of(lines), before=before, after=after)


def edit_from_diff(path: str, diff: str, action: EditAction = "update") -> Edit:
    """Make an edit from a unified diff of one file, with or without its `---` and `+++` header."""
    lines = lines_of(diff)
    first_hunk = next((index for index, line in enumerate(lines) if line.startswith("@@")), 0)
    return edit_from_hunks(path, lines[first_hunk:], action)


def edits_from_patch(patch: str, cwd: str | None) -> list[Edit]:
    """Make edits from the `*** Begin Patch` format, which may change several files."""
    parts = _PATCH_FILE_HEADER.split(patch.partition("\n*** End Patch")[0])
    edits = []
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = absolute_path(name.strip(), cwd)
        move = _PATCH_MOVE.search(body)
        if path and move:
            edits.append(Edit(path, action="delete"))
            path = absolute_path(move[1].strip(), cwd)
        if path:
            edits.append(edit_from_hunks(path, lines_of(body), _PATCH_ACTIONS[verb]))
    return edits


def edits_from_move(source: str, destination: str) -> list[Edit]:
    """Make the edits for a file that was moved, as a patch's move with no hunks does."""
    return [Edit(source, action="delete"), Edit(destination)]


def edits_from_diff(diff: str, folder: str | None, levels_to_strip: int | None) -> list[Edit]:
    """Make an edit for each file of a unified diff, as `git diff` and `diff -u` print it.

    With no number of levels given, only git's `a/` and `b/` are stripped.
    """
    parts = _DIFF_FILE_HEADER.split(diff)
    edits = []
    for old_name, new_name, hunks in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        old = _path_in_diff(old_name, folder, levels_to_strip)
        new = _path_in_diff(new_name, folder, levels_to_strip)
        path = new or old
        if path:
            lines = lines_of(hunks.partition("\ndiff ")[0].partition(_MAIL_SIGNATURE)[0])
            edits.append(edit_from_hunks(path, lines, _action_in_diff(old, new)))
    return edits


def _lines_without(lines: list[str], others: list[str]) -> list[str]:
    """What is left of `lines` when each of `others` cancels one that equals it."""
    if set(others).isdisjoint(lines):
        return lines
    unmatched = Counter(others)
    kept = []
    for line in lines:
        if unmatched[line]:
            unmatched[line] -= 1
        else:
            kept.append(line)
    return kept


def _path_in_diff(name: str, folder: str | None, levels_to_strip: int | None) -> str | None:
    name = name.strip().strip('"')
    if name == _NO_FILE:
        return None
    if levels_to_strip is None:
        levels_to_strip = int(name.startswith(("a/", "b/")))
    return absolute_path(name.split("/", levels_to_strip)[-1], folder)


def _action_in_diff(old: str | None, new: str | None) -> EditAction:
    if old is None:
        return "create"
    if new is None:
        return "delete"
    return "update"
