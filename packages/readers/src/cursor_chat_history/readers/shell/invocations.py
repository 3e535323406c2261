"""A script's commands, each with the folder that it runs in."""

from collections.abc import Iterator
from typing import NamedTuple

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.scripts import Command, commands_in

VIEWERS = frozenset(
    {
        "git",
        "gh",
        "cat",
        "grep",
        "rg",
        "head",
        "tail",
        "less",
        "echo",
        "printf",
        "sed",
        "awk",
        "jq",
        "cd",
        "curl",
    }
)
"""Programs in whose arguments a word such as `commit` or `-w` is no sign of a change."""


class Invocation(NamedTuple):
    name: str
    """The program, and for git its subcommand too: `rm`, `git rm`."""
    arguments: list[str]
    folder: str | None
    command: Command


def invocations_in(script: str, cwd: str | None) -> Iterator[Invocation]:
    """Each command of a script that starts in `cwd`, following `cd` and `git -C`."""
    for command in commands_in(script):
        if command.program == "git":
            yield _git_invocation(command, cwd)
            continue
        arguments = command.words[1:]
        yield Invocation(command.program.strip(), arguments, cwd, command)
        if command.program in ("cd", "pushd") and arguments:
            cwd = absolute_path(arguments[-1], cwd) or cwd


def _git_invocation(command: Command, cwd: str | None) -> Invocation:
    words = iter(command.words[1:])
    for word in words:
        if word == "-C":
            cwd = absolute_path(next(words, ""), cwd) or cwd
        elif word == "-c":
            next(words, "")
        elif not word.startswith("-"):
            return Invocation(f"git {word}".strip(), list(words), cwd, command)
    return Invocation("git", [], cwd, command)
