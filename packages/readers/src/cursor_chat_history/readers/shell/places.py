"""The files and folders that a shell command names."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.scripts import OUR_PROGRAM, commands_in

_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")
_PATH_LIKE = re.compile(r"[^\n|]{1,400}")
# In a variable's value, say, or in the text of a program that the script runs.
_PATH_ANYWHERE = re.compile(r"""(?<=["'=(])(?:/|~/|\.\./)[\w.-][\w./-]{0,400}+""")
_PATTERN = re.compile(r"[\w ./:~-]*+(?:\*[\w./-]*+){1,2}")
_MOST_PATHS = 100


def places_named(script: str, cwd: str | None) -> Iterator[str]:
    """Each word of a script, taken as a path. One that is none names a place that no exclusion has."""
    if OUR_PROGRAM not in script:
        yield from filter(
            None, (_as_path(path, cwd) for path in _PATH_ANYWHERE.findall(script)[:_MOST_PATHS])
        )
    for command in commands_in(script):
        if command.program == OUR_PROGRAM:
            continue  # `exclude` names a project without looking into it
        for word in (*command.words, *command.outputs):
            if word.startswith("-"):
                word = word.partition("=")[2]
            place = _as_path(word, cwd)
            if place:
                yield place
                yield from _matches_of(place)
        if command.changes_folder:
            cwd = _as_path(command.words[-1], cwd) or cwd


def _matches_of(place: str) -> list[str]:
    """Give the files that the shell put in the place of a pattern, as far as they are still there."""
    if "*" not in place or not _PATTERN.fullmatch(place):
        return []
    return [name.replace(os.sep, "/") for name in islice(glob.iglob(place), _MOST_PATHS)]


def _as_path(word: str, cwd: str | None) -> str | None:
    if not _PATH_LIKE.fullmatch(word):
        return None
    home = _HOME.match(word)
    if home:
        word = os.path.expanduser("~") + word[home.end() :]
    return absolute_path(word, cwd)
