"""A shell script as a list of simple commands. It need only be right about what agents usually type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_HEREDOC = re.compile(r"""(?<!<)<<-?[ ]*+\\?(["']?)(\w{1,40})\1""")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)|(?P<end>[;&|\n()]++)|(?P<redirect>\d?>>?+&?|&>>?+|<++)
    |(?P<word>(?:[^\s;&|<>()"'\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r"""\\(["\\$`])""")
_BODY = re.compile("\0(\\d+)\0")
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


def commands_in(script: str) -> Iterator[Command]:
    script, documents = _without_documents(script.replace("\0", "").replace("\r\n", "\n"))
    command, redirect = Command(), ""
    for token in _TOKEN.finditer(script.replace("\\\n", " ") + "\n"):
        text = token[0]
        if token.lastgroup == "end":
            yield from [command] if command.words else []
            command, redirect = Command(), ""
        elif token.lastgroup == "redirect":
            redirect = text
        elif token.lastgroup == "word":
            _add_word(command, redirect, text, documents)
            redirect = ""


def _add_word(command: Command, redirect: str, text: str, documents: list[str]) -> None:
    body = _BODY.search(text)
    word = documents[int(body[1])] if body else _QUOTED.sub(_unquote, text)
    if body and text == body[0]:
        command.document = word
    elif redirect.endswith(">") and not redirect.startswith("2"):
        command.outputs.append(word)
        command.appends = ">>" in redirect
    elif not redirect and (command.words or not (word in _PREFIXES or _ASSIGNMENT.match(word))):
        command.words.append(word)


def _unquote(part: re.Match[str]) -> str:
    return _ESCAPED.sub(r"\1", part[2]) if part[2] else part[1] or part[3] or ""


def _without_documents(script: str) -> tuple[str, list[str]]:
    """Each here-document is lifted out, since its text follows no rules, and a numbered mark is left."""
    kept: list[str] = []
    documents: list[str] = []
    lines = iter(script.split("\n"))
    for line in lines:
        if opening := _HEREDOC.search(line):
            line = f"{line[: opening.start()]} \0{len(documents)}\0 {line[opening.end() :]}"
            body = []
            for inner in lines:
                if inner.strip().rstrip(')"') == opening[2]:
                    line += inner.strip().removeprefix(opening[2])
                    break
                body.append(inner)
            documents.append("\n".join(body))
        kept.append(line)
    return "\n".join(kept), documents
