"""A script's commands, each with the folder that it runs in."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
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

_SHELLS = ("sh", "bash", "zsh", "pwsh", "powershell")
_TAKES_SCRIPT = re.compile(r"-[a-z]{0,3}c|-[Cc]ommand")
_DEEPEST_SHELL = 3


class Invocation(NamedTuple):
    name: str
    """The program, and for git its subcommand too: `rm`, `git rm`."""
    arguments: list[str]
    folder: str | None
    command: Command
    saved: Mapping[str, str]
    """By path, the documents that the script copies into files."""

    @property
    def copied_document(self) -> str | None:
        """The text that it writes to its `outputs` unchanged, as `cat > FILE <<EOF` does."""
        if self.name in ("cat", "tee") or self._is_content_cmdlet:
            return self.command.document
        return None

    @property
    def outputs(self) -> list[str]:
        if self.name == "tee":
            return self.command.outputs + self.arguments
        if self._is_content_cmdlet:
            named = [value for flag, value in pairwise(self.arguments) if flag.lower().endswith("path")]
            return named or self.arguments[:1]
        return self.command.outputs

    @property
    def appends(self) -> bool:
        has_flag = "-a" in self.arguments or "-Append" in self.arguments
        return self.command.appends or has_flag or self.name.lower() == "add-content"

    @property
    def input_text(self) -> str | None:
        """The text on its standard input, if the script shows it."""
        return self.command.document or self.saved_text(self.command.input_file)

    def saved_text(self, name: str) -> str | None:
        """The text of a file, if the script itself wrote it."""
        return self.saved.get(absolute_path(name, self.folder) or "")

    @property
    def _is_content_cmdlet(self) -> bool:
        return self.name.lower() in ("set-content", "add-content", "out-file")


def invocations_in(script: str, cwd: str | None, depth: int = 0) -> Iterator[Invocation]:
    """Each command of a script that starts in `cwd`, following `cd`, `git -C` and `bash -c`."""
    saved: dict[str, str] = {}
    for command in commands_in(script):
        invocation = Invocation(command.program.strip(), command.words[1:], cwd, command, saved)
        inner_script = _inner_script(command)
        if inner_script and depth < _DEEPEST_SHELL and not command.may_not_run:
            yield invocation._replace(arguments=[], command=Command(command.words[:1], command.outputs))
            yield from invocations_in(inner_script, cwd, depth + 1)
        elif command.program == "git":
            yield _git_invocation(invocation)
        else:
            yield invocation
        _note_saved_document(invocation, saved)
        if command.changes_folder:
            cwd = absolute_path(command.words[-1], cwd) or cwd


def _inner_script(command: Command) -> str:
    if command.program not in _SHELLS:
        return ""
    return next((script for flag, script in pairwise(command.words) if _TAKES_SCRIPT.fullmatch(flag)), "")


def _note_saved_document(invocation: Invocation, saved: dict[str, str]) -> None:
    document = invocation.copied_document
    if document is None or invocation.appends:
        return
    for name in invocation.outputs:
        path = absolute_path(name, invocation.folder)
        if path:
            saved.setdefault(path, document)


def _git_invocation(git: Invocation) -> Invocation:
    folder = git.folder
    words = iter(git.arguments)
    for word in words:
        if word == "-C":
            folder = absolute_path(next(words, ""), folder) or folder
        elif word == "-c":
            next(words, "")
        elif not word.startswith("-"):
            return git._replace(name=f"git {word}".strip(), arguments=list(words), folder=folder)
    return git._replace(arguments=[], folder=folder)
