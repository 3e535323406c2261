"""The files and folders that a shell command names."""

import os
import posixpath
import re
from collections.abc import Iterator

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.scripts import commands_in

_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")
_PATH_LIKE = re.compile(r"[^\n|]{1,400}")
_OUR_PROGRAM = "cursor-chat-history-mcp"


def places_named(script: str, cwd: str | None) -> Iterator[str]:
    """Any word may be a path. One that is not names a place that no exclusion has."""
    for command in commands_in(script):
        if posixpath.basename(command.words[0]) == _OUR_PROGRAM:
            continue  # `exclude` names a project without looking into it
        for word in (*command.words, *command.outputs):
            place = _as_path(word.partition("=")[2] if word.startswith("-") else word, cwd)
            if place:
                yield place
        if command.words[0] in ("cd", "pushd"):
            cwd = _as_path(command.words[-1], cwd) or cwd


def _as_path(word: str, cwd: str | None) -> str | None:
    if not _PATH_LIKE.fullmatch(word):
        return None
    if _HOME.match(word):
        word = _HOME.sub(lambda _: os.path.expanduser("~"), word, count=1)
    return absolute_path(word, cwd)
