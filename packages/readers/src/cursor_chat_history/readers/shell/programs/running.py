"""Finding the program that a command gives to an interpreter."""

import re
from collections.abc import Callable
from itertools import pairwise

from cursor_chat_history.readers.shell.invocations import Invocation
from cursor_chat_history.readers.shell.programs.node import node_writes
from cursor_chat_history.readers.shell.programs.perl_and_ruby import perl_writes, ruby_writes
from cursor_chat_history.readers.shell.programs.python import python_writes
from cursor_chat_history.readers.shell.programs.writes import Write

_INTERPRETER = re.compile(r"(?:.*[/\\])?(python|py|node|bun|tsx|deno|perl|ruby)[\d.]*(?:\.exe)?")
_LAUNCHERS = ("uv", "poetry", "pipenv", "pdm", "conda", "mise", "pnpm", "yarn", "timeout")
_TAKES_SOURCE = ("-c", "-e", "-E", "--eval", "eval")
_MAY_WRITE = re.compile(r"[Ww]rite|open|appendFile")
_LONGEST_SOURCE = 200_000
_READERS: dict[str, Callable[[str], list[Write]]] = {
    "python": python_writes,
    "py": python_writes,
    "node": node_writes,
    "bun": node_writes,
    "tsx": node_writes,
    "deno": node_writes,
    "perl": perl_writes,
    "ruby": ruby_writes,
}


def writes_by_program(invocation: Invocation) -> list[Write]:
    """Give what the command's program writes, if the script shows its source."""
    words = invocation.command.words
    candidates = words if invocation.name in _LAUNCHERS else words[:1]
    for index, word in enumerate(candidates):
        interpreter = _INTERPRETER.fullmatch(word)
        if interpreter:
            source = _source(invocation, words[index + 1 :])
            if len(source) <= _LONGEST_SOURCE and _MAY_WRITE.search(source):
                return _READERS[interpreter[1]](source)
            break
    return []


def _source(invocation: Invocation, arguments: list[str]) -> str:
    for flag, value in pairwise(arguments):
        if flag in _TAKES_SOURCE:
            return value
    for word in arguments:
        if word == "-":
            break
        if not word.startswith("-"):  # the program is in this file, and any input is its data
            return invocation.saved_text(word) or ""
    return invocation.input_text or ""
