"""A script as a list of simple commands, each with the folder that it runs in.

It need only be right about what agents usually type. PowerShell is read by the same rules, since a history
seldom says which shell ran.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.shell.powershell import cmdlet_arguments
from cursor_chat_history.store.patterns import lazy_regex

OUR_PROGRAM = "cursor-chat-history-mcp"

# A private passage stays one word with its tags, so that it is hidden in whatever is made of it.
_TOKEN = lazy_regex(
    r"""(?P<comment>\#[^\n]*+)|(?P<opening>\$\((?!\()|<?\()|(?P<closing>\))
    |(?P<redirect>\d?>>?+&?|&>>?+|(?!(?i:<private>))<++)|(?P<end>[;&|\n]++)
    |(?P<word>(?:\$\(\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)\)|[^\s;&|<>()"'\\$]++|\$(?!\()
        |(?i:<private>(?:.{0,2000}?</private>)?)|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_CONTINUED_LINE = lazy_regex(r"\\\n| `\n")
_ASSIGNMENT = lazy_regex(r"\$?(\w+)=")
_VARIABLE = lazy_regex(r'"?\$\{?(\w+)\}?"?')
_PREFIXES = frozenset(("sudo", "env", "time", "command", "then", "do", "else", "if", "{", "!", "npx", "bunx"))
_OUTPUT_OF_COMMAND = "$()"

_QUOTED = lazy_regex(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_ESCAPED = lazy_regex(r"""\\(["\\$`])""")
_WINDOWS_PATH = lazy_regex(r"[A-Za-z]:\\|\.{1,2}\\|[\w.-]++\\[\w.]")
_LITERAL_OR_EXPANSION = lazy_regex(r"""'[^']*+'|\\.|"((?:[^"\\]++|\\.)*+)"|(\$[\w{(@]|\$\Z|`)""", re.DOTALL)
_ESCAPE_OR_EXPANSION = lazy_regex(r"\\.|(\$[\w{(@]|`)", re.DOTALL)

_DOCUMENT_MARK = lazy_regex("\0(\\d+)\0")
"""What stands in a script for the document of that number."""

_HEREDOC = lazy_regex(r"""(?<!<)<<-?[ ]*+\\?(["']?)(\w{1,40})\1""")
_HERE_STRING = lazy_regex(r"""(?<![^\s=(])@(["'])[ \t]*+$""")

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
_TAKES_SCRIPT = lazy_regex(r"-[a-z]{0,3}c|-[Cc]ommand")
_DEEPEST_SHELL = 3


@dataclass(slots=True)
class Command:
    """One simple command: its words without their quotes, and its redirections."""

    words: list[str] = field(default_factory=list)
    """The program and its arguments. One such as `"$(cat <<EOF …)"` is replaced by the document's text."""
    outputs: list[str] = field(default_factory=list)
    appends: bool = False
    document: str | None = None
    """The text on its standard input, where the script spells it out."""
    input_file: str = ""
    filled_in: set[str] = field(default_factory=set)
    """Those of its words and outputs that have a variable or a command's output in them."""
    may_not_run: bool = False
    """It follows `||`, or is in a branch of an `if`."""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe")

    @property
    def new_folder(self) -> str:
        """The folder that it goes to, or an empty text if it stays."""
        program = self.words[0].lower()
        if program in ("set-location", "push-location"):
            return cmdlet_arguments(self.words[1:]).path
        return self.words[-1] if program in ("cd", "pushd") and len(self.words) > 1 else ""


class Invocation(NamedTuple):
    """A command, with the folder that it runs in and the files that the script wrote before it."""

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
        if self.name in ("cat", "tee"):
            return self.command.document
        if not self._is_content_cmdlet:
            return None
        value = cmdlet_arguments(self.arguments).value
        # Any value but a text of several lines may be a list or an expression.
        is_document = "\n" in value and value not in self.command.filled_in
        return value if is_document else self.command.document

    @property
    def outputs(self) -> list[str]:
        if self.name == "tee":
            return self.command.outputs + self.arguments
        if self._is_content_cmdlet:
            given = cmdlet_arguments(self.arguments)
            return [given.path] if given.path and "whatif" not in given.switches else []
        return self.command.outputs

    @property
    def appends(self) -> bool:
        if self._is_content_cmdlet:
            return self.name.lower() == "add-content" or "append" in cmdlet_arguments(self.arguments).switches
        return self.command.appends or "-a" in self.arguments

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
        if command.new_folder:
            cwd = absolute_path(command.new_folder, cwd) or cwd


@lru_cache(maxsize=256)  # it is asked for the paths and for the effects, and agents repeat their commands
def commands_in(script: str) -> Sequence[Command]:
    """Each command that has at least one word, in the order in which they end. Do not change them."""
    script, documents = _without_documents(script)
    parser = _Parser(documents)
    for token in _TOKEN.finditer(_CONTINUED_LINE.sub(" ", script) + "\n"):
        parser.add(token)
    return parser.finish()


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


class _Parser:
    """Builds commands from a script's tokens, which it is given one at a time."""

    def __init__(self, documents: list[str]) -> None:
        self._documents = documents
        self._commands: list[Command] = []
        self._command = Command()
        self._redirect = ""
        self._interrupted: list[Command | None] = []
        """For each open bracket, the command that goes on after it, if it is part of a word."""
        self._substitution_end = -1
        self._variables: dict[str, str] = {}
        self._open_branches = 0

    def add(self, token: re.Match[str]) -> None:
        if token.lastgroup == "word":
            if token.start() != self._substitution_end:  # or it is the rest of a word that is not known
                self._add_word(token[0])
        elif token.lastgroup == "redirect":
            self._redirect = token[0]
        elif token.lastgroup == "end":
            self._end_command(token[0].strip())
        elif token.lastgroup == "opening":
            self._open_bracket(token)
        elif token.lastgroup == "closing":
            self._end_command("")
            interrupted = self._interrupted.pop() if self._interrupted else None
            if interrupted:
                self._command = interrupted
                self._substitution_end = token.end()

    def finish(self) -> list[Command]:
        unclosed = [command for command in self._interrupted if command and command.words]
        return self._commands + unclosed

    def _open_bracket(self, token: re.Match[str]) -> None:
        if token[0] == "(":
            self._end_command("")
            self._interrupted.append(None)
            return
        command = self._command
        follows_word = token.string[token.start() - 1 : token.start()].strip() != ""
        if follows_word:
            command.filled_in.update(command.words[-1:], command.outputs[-1:])
        elif command.words:
            self._add_word(_OUTPUT_OF_COMMAND)
        self._interrupted.append(command)
        self._command = Command()
        self._redirect = ""

    def _add_word(self, text: str) -> None:
        command = self._command
        redirect = self._redirect
        self._redirect = ""
        word = self._value_of(text)
        if _DOCUMENT_MARK.fullmatch(text) or redirect == "<<<":
            command.document = word
        elif redirect == "<":
            command.input_file = word
        elif redirect:
            if redirect.endswith(">") and not redirect.startswith("2"):
                command.outputs.append(word)
                command.appends = ">>" in redirect
        elif command.words:
            command.words.append(word)
        else:
            self._add_first_word(text, word)

    def _add_first_word(self, text: str, word: str) -> None:
        assignment = _ASSIGNMENT.match(text)
        if assignment:
            self._assign(assignment[1], self._value_of(text[assignment.end() :]))
        elif _DOCUMENT_MARK.search(text):  # a here-string, on its way into a pipe
            self._command.words.append("cat")
            self._command.document = word
        elif word in _PREFIXES:
            if word == "if":
                self._open_branches += 1
        elif word == "fi" and self._open_branches:
            self._open_branches -= 1
        elif text.startswith("$"):  # PowerShell may be about to assign to it again
            self._command.words.append(text)
        else:
            self._command.words.append(word)

    def _value_of(self, text: str) -> str:
        mark = _DOCUMENT_MARK.search(text)
        if mark:
            return self._documents[int(mark[1])]
        variable = _VARIABLE.fullmatch(text)
        if variable and variable[1] in self._variables:
            return self._variables[variable[1]]
        word = _unquoted(text)
        if _is_filled_in(text):
            self._command.filled_in.add(word)
        return word

    def _assign(self, name: str, value: str) -> None:
        if value and value not in self._command.filled_in:
            self._variables[name] = value
        else:
            self._variables.pop(name, None)

    def _assign_in_powershell(self, command: Command) -> None:
        """Take `$name = VALUE`, or leave only the command of `$name = COMMAND`."""
        name = command.words[0].removeprefix("$")
        self._variables.pop(name, None)
        command.words = command.words[2:]
        if len(command.words) == 1 and command.words[0] not in command.filled_in:
            self._variables[name] = command.words.pop()

    def _end_command(self, separator: str) -> None:
        command = self._command
        self._command = Command(may_not_run=separator == "||" or (command.may_not_run and separator == "&&"))
        self._redirect = ""
        words = command.words
        if len(words) > 2 and words[0].startswith("$") and words[1] == "=":
            self._assign_in_powershell(command)
        elif words[:1] == ["for"] and len(words) > 1:
            self._assign(words[1], "")
        if not command.words:
            return
        if self._open_branches:
            command.may_not_run = True
        if separator == "|" and command.words == ["cat"] and not command.outputs:
            self._command.document = command.document
        self._commands.append(command)


def _unquoted(text: str) -> str:
    """Give the word that the program gets, but for what the shell fills in."""
    if _WINDOWS_PATH.match(text):  # its backslashes escape nothing
        return text.replace('"', "").replace("'", "")
    return _QUOTED.sub(_unquoted_part, text)


def _unquoted_part(part: re.Match[str]) -> str:
    single_quoted, double_quoted, escaped = part.groups()
    if double_quoted:
        return _ESCAPED.sub(r"\1", double_quoted)
    return single_quoted or escaped or ""


def _is_filled_in(text: str) -> bool:
    """Whether the shell puts a variable or a command's output into the word."""
    if "$" not in text and "`" not in text:
        return False
    for double_quoted, expansion in _LITERAL_OR_EXPANSION.findall(text):
        if expansion or any(_ESCAPE_OR_EXPANSION.findall(double_quoted)):
            return True
    return False


def _without_documents(script: str) -> tuple[str, list[str]]:
    """Lift out each here-document and PowerShell here-string, whose text follows no rules, and leave a mark.

    A here-string's mark is quoted, since it is a word.
    """
    kept: list[str] = []
    documents: list[str] = []
    lines = iter(script.replace("\0", "").replace("\r\n", "\n").split("\n"))
    for line in lines:
        opening = _HEREDOC.search(line)
        if opening:
            document, after = _read_document(lines, delimiter=opening[2])
            line = f"{line[: opening.start()]} \0{len(documents)}\0 {line[opening.end() :]}{after}"
            documents.append(document)
        opening = _HERE_STRING.search(line)
        while opening:
            kept.append(f"{line[: opening.start()]}'\0{len(documents)}\0'")
            document, line = _read_here_string(lines, closing=f"{opening[1]}@")
            documents.append(document)
            opening = _HERE_STRING.search(line)
        kept.append(f"{line}\n")
    return "".join(kept), documents


def _read_document(lines: Iterator[str], delimiter: str) -> tuple[str, str]:
    """Take lines up to the delimiter. Gives their text, and any `)"` that follows the delimiter."""
    body: list[str] = []
    for line in lines:
        if line.strip().rstrip(')"') == delimiter:
            return "\n".join(body), line.strip().removeprefix(delimiter)
        body.append(line)
    return "\n".join(body), ""


def _read_here_string(lines: Iterator[str], closing: str) -> tuple[str, str]:
    """Take lines up to the one that closes the string. Gives their text, and the rest of that line."""
    body: list[str] = []
    for line in lines:
        if line.startswith(closing):
            return "\n".join(body), line.removeprefix(closing)
        body.append(line)
    return "\n".join(body), ""
