"""A shell script as a list of simple commands. It need only be right about what agents usually type."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

OUR_PROGRAM = "cursor-chat-history-mcp"

_HEREDOC = re.compile(r"""(?<!<)<<-?[ ]*+\\?(["']?)(\w{1,40})\1""")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)|(?P<end>[;&|\n()]++)|(?P<redirect>\d?>>?+&?|&>>?+|<++)
    |(?P<word>(?:[^\s;&|<>()"'\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r"""\\(["\\$`])""")
_DOCUMENT_MARK = re.compile("\0(\\d+)\0")
_ASSIGNMENT = re.compile(r"\w+=")
_PREFIXES = frozenset(("sudo", "env", "time", "command", "then", "do", "else", "if", "{", "!", "npx", "bunx"))


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    """A word such as `"$(cat <<EOF …)"` is replaced by the document's text."""
    outputs: list[str] = field(default_factory=list)
    appends: bool = False
    document: str | None = None
    """The here-document on its standard input."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])


def commands_in(script: str) -> Iterator[Command]:
    """Each command that has at least one word, in the order written."""
    script, documents = _without_documents(script.replace("\0", "").replace("\r\n", "\n"))
    command = Command()
    redirect = ""
    for token in _TOKEN.finditer(script.replace("\\\n", " ") + "\n"):
        if token.lastgroup == "end":
            if command.words:
                yield command
            command = Command()
            redirect = ""
        elif token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "word":
            _add_word(command, redirect, token[0], documents)
            redirect = ""


def _add_word(command: Command, redirect: str, text: str, documents: list[str]) -> None:
    mark = _DOCUMENT_MARK.search(text)
    word = documents[int(mark[1])] if mark else _QUOTED.sub(_unquoted, text)
    if mark and text == mark[0]:
        command.document = word
    elif redirect:
        if redirect.endswith(">") and not redirect.startswith("2"):
            command.outputs.append(word)
            command.appends = ">>" in redirect
    elif command.words or not _comes_before_program(word):
        command.words.append(word)


def _comes_before_program(word: str) -> bool:
    return word in _PREFIXES or bool(_ASSIGNMENT.match(word))


def _unquoted(part: re.Match[str]) -> str:
    single_quoted, double_quoted, escaped = part.groups()
    if double_quoted:
        return _ESCAPED.sub(r"\1", double_quoted)
    return single_quoted or escaped or ""


def _without_documents(script: str) -> tuple[str, list[str]]:
    """Lift out each here-document, since its text follows no rules, and leave a numbered mark."""
    kept: list[str] = []
    documents: list[str] = []
    lines = iter(script.split("\n"))
    for line in lines:
        opening = _HEREDOC.search(line)
        if opening:
            document, after = _read_document(lines, delimiter=opening[2])
            line = f"{line[: opening.start()]} \0{len(documents)}\0 {line[opening.end() :]}{after}"
            documents.append(document)
        kept.append(line)
    return "\n".join(kept), documents


def _read_document(lines: Iterator[str], delimiter: str) -> tuple[str, str]:
    """Take lines up to the delimiter. Gives their text, and any `)"` that follows the delimiter."""
    body: list[str] = []
    for line in lines:
        if line.strip().rstrip(')"') == delimiter:
            return "\n".join(body), line.strip().removeprefix(delimiter)
        body.append(line)
    return "\n".join(body), ""
