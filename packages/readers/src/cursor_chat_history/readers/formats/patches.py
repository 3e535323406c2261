"""The forms in which agents describe a change, each turned into added and removed lines."""

import re
from collections import Counter
from collections.abc import Iterable

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store import Edit, EditAction

_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_MOVE = re.compile(r"^\*\*\* Move to: (.+)$", re.MULTILINE)
_ACTIONS: dict[str, EditAction] = {"Add": "create", "Update": "update", "Delete": "delete"}


def lines_of(text: str) -> list[str]:
    """Split at line feeds only: `splitlines` also splits at characters that git leaves inside a line."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def edit_from_texts(path: str, old: str, new: str, action: EditAction = "update") -> Edit:
    """From a snippet or a whole file, before and after. Lines on both sides are only context."""
    before, after = lines_of(old), lines_of(new)
    return Edit(path, _beyond(after, before), _beyond(before, after), action, before=before, after=after)


def edit_from_replacements(path: str, replacements: Iterable[tuple[str, str]]) -> Edit:
    """From several (old, new) snippets applied to one file."""
    edits = [edit_from_texts(path, old, new) for old, new in replacements]
    return Edit(
        path,
        [line for edit in edits for line in edit.added],
        [line for edit in edits for line in edit.removed],
        before=[line for edit in edits for line in edit.before],
        after=[line for edit in edits for line in edit.after],
    )


def edit_from_hunks(path: str, lines: Iterable[str], action: EditAction = "update") -> Edit:
    """From lines that start with `+`, `-` or anything else, with no file header among them."""
    added, removed, before, after = [], [], [], []
    for line in lines:
        mark, text = line[:1], line[1:]
        if mark == "+":
            added.append(text)
        elif mark == "-":
            removed.append(text)
        if mark != "+":
            before.append(text)
        if mark != "-":
            after.append(text)
    return Edit(path, added, removed, action, before=before, after=after)


def edit_from_diff(path: str, diff: str, action: EditAction = "update") -> Edit:
    """From a unified diff of one file, with or without its `---` and `+++` header."""
    lines = lines_of(diff)
    first_hunk = next((index for index, line in enumerate(lines) if line.startswith("@@")), 0)
    return edit_from_hunks(path, lines[first_hunk:], action)


def edits_from_patch(patch: str, cwd: str | None) -> list[Edit]:
    """From the `*** Begin Patch` format, which may change several files."""
    parts = _FILE_HEADER.split(patch.partition("\n*** End Patch")[0])
    edits = []
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = absolute_path(name.strip(), cwd)
        if path and (move := _MOVE.search(body)):
            edits.append(Edit(path, action="delete"))
            path = absolute_path(move[1].strip(), cwd)
        if path:
            edits.append(edit_from_hunks(path, lines_of(body), _ACTIONS[verb]))
    return edits


def _beyond(lines: list[str], others: list[str]) -> list[str]:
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
