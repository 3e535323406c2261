"""A unified diff of several files, as `git diff` and `diff -u` print it."""

import re

from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.patches import edit_from_hunks
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store import Edit, EditAction

# Agents miscount a hunk's lines, so a header is known by the hunk that follows it.
_HEADER = re.compile(r"^--- ([^\t\n]++)[^\n]*+\n\+\+\+ ([^\t\n]++)[^\n]*+\n(?=@@)", re.MULTILINE)
_NO_FILE = "/dev/null"
_SIGNATURE = "\n-- \n"


def edits_from_diff(diff: str, folder: str | None, levels_to_strip: int | None) -> list[Edit]:
    """Make an edit for each file. With no number of levels given, only git's `a/` and `b/` are stripped."""
    parts = _HEADER.split(diff)
    edits = []
    for old_name, new_name, hunks in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        old = _path(old_name, folder, levels_to_strip)
        new = _path(new_name, folder, levels_to_strip)
        path = new or old
        if path:
            lines = lines_of(hunks.partition("\ndiff ")[0].partition(_SIGNATURE)[0])
            edits.append(edit_from_hunks(path, lines, _action(old, new)))
    return edits


def _path(name: str, folder: str | None, levels_to_strip: int | None) -> str | None:
    name = name.strip().strip('"')
    if name == _NO_FILE:
        return None
    if levels_to_strip is None:
        levels_to_strip = int(name.startswith(("a/", "b/")))
    return absolute_path(name.split("/", levels_to_strip)[-1], folder)


def _action(old: str | None, new: str | None) -> EditAction:
    if old is None:
        return "create"
    if new is None:
        return "delete"
    return "update"
