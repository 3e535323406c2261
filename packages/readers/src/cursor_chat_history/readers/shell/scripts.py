"""A script as a list of simple commands. It need only be right about what agents usually type.

PowerShell is read by the same rules, since a history seldom says which shell ran.
"""

import re
from dataclasses import dataclass, field

from cursor_chat_history.readers.shell.documents import MARK, without_documents
from cursor_chat_history.readers.shell.words import is_filled_in, unquoted

OUR_PROGRAM = "cursor-chat-history-mcp"

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)|(?P<opening>\$\((?!\()|<?\()|(?P<closing>\))
    |(?P<redirect>\d?>>?+&?|&>>?+|<++)|(?P<end>[;&|\n]++)
    |(?P<word>(?:\$\(\((?:[^()]|\([^()]{0,200}+\)){0,200}+\)\)|[^\s;&|<>()"'\\$]++|\$(?!\()
        |\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_CONTINUED_LINE = re.compile(r"\\\n| `\n")
_ASSIGNMENT = re.compile(r"\$?(\w+)=")
_VARIABLE = re.compile(r'"?\$\{?(\w+)\}?"?')
_PREFIXES = frozenset(("sudo", "env", "time", "command", "then", "do", "else", "if", "{", "!", "npx", "bunx"))
_FOLDER_CHANGERS = ("cd", "pushd", "set-location", "push-location")
_OUTPUT_OF_COMMAND = "$()"


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    """A word such as `"$(cat <<EOF …)"` is replaced by the document's text."""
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
    def changes_folder(self) -> bool:
        return len(self.words) > 1 and self.words[0].lower() in _FOLDER_CHANGERS


def commands_in(script: str) -> list[Command]:
    """Each command that has at least one word, in the order in which they end."""
    script, documents = without_documents(script)
    parser = _Parser(documents)
    for token in _TOKEN.finditer(_CONTINUED_LINE.sub(" ", script) + "\n"):
        parser.add(token)
    return parser.finish()


class _Parser:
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
        if MARK.fullmatch(text) or redirect == "<<<":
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
        elif MARK.search(text):  # a here-string, on its way into a pipe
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
        mark = MARK.search(text)
        if mark:
            return self._documents[int(mark[1])]
        variable = _VARIABLE.fullmatch(text)
        if variable and variable[1] in self._variables:
            return self._variables[variable[1]]
        word = unquoted(text)
        if is_filled_in(text):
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
