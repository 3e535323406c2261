"""The files and folders that a shell command names."""

import os
import re
from collections.abc import Iterator

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.scripts import OUR_PROGRAM, commands_in

_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")
_PATH_LIKE = re.compile(r"[^\n|]{1,400}")


def places_named(script: str, cwd: str | None) -> Iterator[str]:
    """Each word of a script, taken as a path. One that is none names a place that no exclusion has."""
    for command in commands_in(script):
        if command.program == OUR_PROGRAM:
            continue  # `exclude` names a project without looking into it
        for word in (*command.words, *command.outputs):
            if word.startswith("-"):
                word = word.partition("=")[2]
            place = _as_path(word, cwd)
            if place:
                yield place
        if command.changes_folder:
            cwd = _as_path(command.words[-1], cwd) or cwd


def _as_path(word: str, cwd: str | None) -> str | None:
    if not _PATH_LIKE.fullmatch(word):
        return None
    home = _HOME.match(word)
    if home:
        word = os.path.expanduser("~") + word[home.end() :]
    return absolute_path(word, cwd)
