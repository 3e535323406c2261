"""The edits of a patch that a command applies: `git apply`, `patch` or `apply_patch`."""

import re
from itertools import pairwise

from cursor_chat_history.readers.formats.diffs import edits_from_diff
from cursor_chat_history.readers.formats.patches import edits_from_patch
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.invocations import Invocation
from cursor_chat_history.store import Edit

_ONLY_LOOKS = frozenset({"--check", "--stat", "--numstat", "--summary", "--dry-run", "-C"})
_LEAVES_FILES_OR_UNDOES = frozenset({"--cached", "-R", "--reverse", "-o", "--output"})
_LIMITS_FILES = ("--include", "--exclude")
_STRIP = re.compile(r"(?:^| )(?:-[a-zA-Z]*p ?|--strip[= ])(\d{1,2})(?= |$)")


def edits_by_patch(invocation: Invocation) -> list[Edit]:
    """Give the edits of a patch that the script spells out. Any other command has none."""
    if invocation.name in ("apply_patch", "applypatch"):
        return edits_from_patch(invocation.input_text or "".join(invocation.arguments), invocation.folder)
    if invocation.name not in ("git apply", "patch") or not _changes_files(invocation.arguments):
        return []
    names = [word for word in invocation.arguments if not word.startswith("-") and not word.isdigit()]
    saved = next(filter(None, map(invocation.saved_text, names)), None)
    diff = saved or invocation.input_text or ""
    folder = absolute_path(_directory(invocation.arguments), invocation.folder) or invocation.folder
    edits = edits_from_diff(diff, folder, _levels_to_strip(invocation.arguments))
    if invocation.name == "patch" and len(edits) == 1:
        _use_named_file(edits[0], invocation, names, folder)
    return edits


def _changes_files(arguments: list[str]) -> bool:
    if _LEAVES_FILES_OR_UNDOES.intersection(arguments):
        return False
    if any(word.startswith(_LIMITS_FILES) for word in arguments):
        return False
    return "--apply" in arguments or not _ONLY_LOOKS.intersection(arguments)


def _directory(arguments: list[str]) -> str:
    given = [value for flag, value in pairwise(arguments) if flag in ("-d", "--directory")]
    given += [word.removeprefix("--directory=") for word in arguments if word.startswith("--directory=")]
    return given[0] if given else ""


def _levels_to_strip(arguments: list[str]) -> int | None:
    given = _STRIP.search(" ".join(arguments))
    return int(given[1]) if given else None


def _use_named_file(edit: Edit, invocation: Invocation, names: list[str], folder: str | None) -> None:
    """`patch FILE` changes that file, whatever the diff calls it."""
    for name in names:
        path = absolute_path(name, folder)
        if path and name != _directory(invocation.arguments) and not invocation.saved_text(name):
            edit.path = path
            return
