"""The files that a command writes through a script: a program for an interpreter, `sed -i` or `perl -pi`.

Only what the script says literally is known. Python is followed in `python.py`.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from cursor_chat_history.readers.formats.text import STRING, string_value
from cursor_chat_history.readers.shell.parse import Invocation
from cursor_chat_history.readers.shell.python import Replacement, Write, python_writes
from cursor_chat_history.store.patterns import lazy_regex

_INTERPRETER = lazy_regex(r"(?:.*[/\\])?(python|py|node|bun|tsx|deno|perl|ruby)[\d.]*(?:\.exe)?")
_LAUNCHERS = ("uv", "poetry", "pipenv", "pdm", "conda", "mise", "pnpm", "yarn", "timeout")
_TAKES_SOURCE = ("-c", "-e", "-E", "--eval", "eval")
_MAY_WRITE = lazy_regex(r"[Ww]rite|open|appendFile")
_LONGEST_SOURCE = 200_000

_NODE_VALUE = rf"(?:{STRING}|\b\w++)"
_NODE_REGEX = r"/(?:[^/\\\n]|\\.){1,500}+/\w*+"
_NODE_STEP = lazy_regex(
    rf"""\b(?P<variable>\w++)\s*+=(?![=>])[ \t]*+(?:(?P<value>{STRING})[ \t]*+(?=[;,\n]|\Z))?
    |\.replace(?:All)?\(\s*+(?P<old>{_NODE_VALUE}|{_NODE_REGEX})\s*+,\s*+(?:\(\)\s*+=>\s*+)?(?P<new>{_NODE_VALUE})[\s,]*+\)
    |\b(?P<writer>(?:write|writeText|append)File(?:Sync)?|Bun\.write)\(\s*+
        (?:(?P<name>{_NODE_VALUE})\s*+,\s*+(?:(?P<text>{_NODE_VALUE})\s*+(?=[,)]))?)?
    |//[^\n]*+|{STRING}""",
    re.VERBOSE,
)
_NODE_REFERENCE = lazy_regex(r"\$[\d&<]")

_PERL_OPEN = lazy_regex(
    r"""\bopen[\s(]++(?:my\s++)?(\$?\w++)\s*+,\s*+["'](>>?+)(?:["']\s*+,\s*+["'])?\s*+([^"'$\n]++)["']"""
)
_PERL_PRINT = lazy_regex(r"""\bprint\s++(\$?\w++)\s++"((?:[^"\\$@]++|\\.)*+)"\s*+(?=;|\Z)""")
_PERL_ESCAPE = lazy_regex(r"\\(.)")
_PERL_ESCAPED = {"n": "\n", "t": "\t"}
_RUBY_WRITE = lazy_regex(
    r"""\bFile\.(?:write[\s(]++["']([^"'#\n]++)["']|open\(["']([^"'#\n]++)["'],\s*+["'][wa])"""
)

# The options and scripts of `sed -i` and `perl -pi`.
_IN_PLACE = lazy_regex(r"-[0-9aElnprsuwz]*+i|--in-place")
_TAKES_SCRIPT = lazy_regex(r"-[0-9aElnprsuwz]*+e|--expression")
_EXTENDED = lazy_regex(r"-[insuz]*+[Er]|--regexp-extended")
_SUBSTITUTION_START = lazy_regex(r"s\W")

_LINE_ADDRESS = r"(?:\d++|\$|\+\d++|/(?:[^/\\\n]|\\.)*+/)"
_ADDRESS = lazy_regex(rf"(?P<gap>[\s;{{}}]*+)(?P<lines>{_LINE_ADDRESS}(?:,{_LINE_ADDRESS})?\s*+!?[\s{{]*+)?")
_SUBSTITUTE = lazy_regex(r"s([^\w\s\\])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1(\w*+)", re.DOTALL)
_PERL_CONDITION = lazy_regex(r"\s*+(?:if|unless)\b")
_INSERT = lazy_regex(r"[aic](?:\\\n?|[ \t]++)((?:\\.|[^\\\n])*+)", re.DOTALL)
_ANCHORS = lazy_regex(r"^\^|(?<!\\)(?:\$$|\\[b<>])")
_BASIC_SYNTAX = lazy_regex(r"\\[(){}|+?]|\\[^\Wnt]|[*\[]")
_EXTENDED_SYNTAX = lazy_regex(r"\\[^\Wnt]|[*\[(){|+?]")
_PIECE = lazy_regex(r"\\.|.", re.DOTALL)
_SED_ESCAPED = {"\\n": "\n", "\\t": "\t"}
_PERL_VARIABLE = lazy_regex(r"(?<!\\)(?:\$[\w{&]|@\w)")
_SED_REFERENCE = lazy_regex(r"\\[0-9ULul]")


class InPlaceEdit(NamedTuple):
    """The files that `sed -i` or `perl -pi` rewrites, with what it puts in and takes out."""

    names: list[str]
    replacements: list[tuple[str, str]]
    """Pairs of old and new text. The old is empty where it is a pattern, or nothing was replaced."""


def writes_by_program(invocation: Invocation) -> list[Write]:
    """Give what the command's program writes, if the script shows its source."""
    words = invocation.command.words
    candidates = words if invocation.name in _LAUNCHERS else words[:1]
    for index, word in enumerate(candidates):
        interpreter = _INTERPRETER.fullmatch(word)
        if interpreter:
            source = _program_source(invocation, words[index + 1 :])
            if len(source) <= _LONGEST_SOURCE and _MAY_WRITE.search(source):
                return _WRITES_BY_INTERPRETER[interpreter[1]](source)
            break
    return []


def in_place_edit(invocation: Invocation) -> InPlaceEdit | None:
    """Read a `sed` or `perl` that rewrites its files. Any other command gives None."""
    if invocation.name not in ("sed", "gsed", "perl") or not any(map(_IN_PLACE.match, invocation.arguments)):
        return None
    scripts, names = _scripts_and_names(invocation.arguments)
    is_perl = invocation.name == "perl"
    is_extended = is_perl or any(map(_EXTENDED.match, invocation.arguments))
    literal = [script for script in scripts if script not in invocation.command.filled_in]
    return InPlaceEdit(names, list(_script_replacements("\n".join(literal), is_extended, is_perl)))


def _program_source(invocation: Invocation, arguments: list[str]) -> str:
    """Find the program that a command gives to an interpreter: in an option, a file or its input."""
    for flag, value in pairwise(arguments):
        if flag in _TAKES_SOURCE:
            return value
    for word in arguments:
        if word == "-":
            break
        if not word.startswith("-"):  # the program is in this file, and any input is its data
            return invocation.saved_text(word) or ""
    return invocation.input_text or ""


def _node_writes(source: str) -> list[Write]:
    """List the files that a short JavaScript program writes.

    It is read as a list of three kinds of step: naming a string, replacing text, and writing a file. What was
    replaced since the last write goes into the next.
    """
    program = _NodeProgram()
    for step in _NODE_STEP.finditer(source):
        program.add(step)
    return program.finish()


class _NodeProgram:
    def __init__(self) -> None:
        self._strings: dict[str, str | None] = {}
        self._writes: list[Write] = []
        self._replacements: list[Replacement] = []
        self._unfinished: str | None = None
        """The file of a write whose text is an expression, which the coming steps may be part of."""
        self._line_end = 0

    def add(self, step: re.Match[str]) -> None:
        if step["variable"] or step["writer"] or step.start() > self._line_end:
            self._finish_write()
        if step["variable"]:
            self._strings[step["variable"]] = self._string(step["value"])
        elif step["new"]:
            new = self._string(step["new"])
            if new is not None and not _NODE_REFERENCE.search(new):
                self._replacements.append((self._string(step["old"]) or "", new))
        elif step["writer"]:
            self._begin_write(step)

    def finish(self) -> list[Write]:
        self._finish_write()
        return self._writes

    def _begin_write(self, step: re.Match[str]) -> None:
        name = self._string(step["name"]) or ""
        text = self._string(step["text"])
        if text is None:
            self._unfinished = name
            self._line_end = step.end()
            if not step["text"]:
                self._line_end += len(step.string[step.end() : step.end() + 2000].partition("\n")[0])
        elif step["writer"].startswith("append"):
            self._writes.append(Write(name, [("", text)]))
        else:
            self._writes.append(Write(name, whole_text=text))

    def _finish_write(self) -> None:
        if self._unfinished is not None:
            self._writes.append(Write(self._unfinished, self._replacements))
            self._replacements = []
            self._unfinished = None

    def _string(self, expression: str | None) -> str | None:
        if expression and expression[0] in "'\"`":
            return string_value(expression)
        return self._strings.get(expression or "")


def _perl_writes(source: str) -> list[Write]:
    """List the files that a short Perl program writes, where it names them outright."""
    parts = _PERL_OPEN.split(source)
    writes = []
    for handle, name, after in zip(parts[1::4], parts[3::4], parts[4::4], strict=True):
        printed = "".join(text for target, text in _PERL_PRINT.findall(after) if target == handle)
        text = _PERL_ESCAPE.sub(lambda escape: _PERL_ESCAPED.get(escape[1], escape[1]), printed)
        writes.append(Write(name, [("", text)]))
    return writes


def _ruby_writes(source: str) -> list[Write]:
    """List the files that a short Ruby program writes, where it names them outright."""
    return [Write(written or opened) for written, opened in _RUBY_WRITE.findall(source)]


_WRITES_BY_INTERPRETER: dict[str, Callable[[str], list[Write]]] = {
    "python": python_writes,
    "py": python_writes,
    "node": _node_writes,
    "bun": _node_writes,
    "tsx": _node_writes,
    "deno": _node_writes,
    "perl": _perl_writes,
    "ruby": _ruby_writes,
}


def _scripts_and_names(arguments: list[str]) -> tuple[list[str], list[str]]:
    scripts = []
    names = []
    words = iter(arguments)
    for word in words:
        if _TAKES_SCRIPT.fullmatch(word):
            scripts.append(next(words, ""))
        elif word.startswith("--expression="):
            scripts.append(word.partition("=")[2])
        elif word == "-f":
            next(words, "")
            scripts.append("")
        elif word not in ("", ".bak") and not word.startswith("-"):  # macOS wants a suffix after `-i`
            names.append(word)
    if not scripts:
        scripts = names[:1]
        names = names[1:]
    return scripts, [name for name in names if not _SUBSTITUTION_START.match(name)]


def _script_replacements(script: str, is_extended: bool, is_perl: bool) -> Iterator[tuple[str, str]]:
    """Read commands up to the first that is of another kind."""
    position = 0
    open_blocks = 0
    while address := _ADDRESS.match(script, position):
        position = address.end()
        lines = (address["lines"] or "").strip()
        open_blocks += lines.endswith("{") - address["gap"].count("}")
        substitution = _SUBSTITUTE.match(script, position)
        insertion = _INSERT.match(script, position)
        if substitution:
            position = substitution.end()
            old = _literal_pattern(substitution[2], is_extended)
            new = _literal_replacement(substitution[3], old, is_perl)
            is_in_some_lines = lines or open_blocks > 0 or _PERL_CONDITION.match(script, position)
            # A person may have changed the same word in the other lines.
            is_word_in_some_lines = is_in_some_lines and len(old.split()) == 1
            if new is not None and "e" not in substitution[4] and not is_word_in_some_lines:
                yield old, new
        elif insertion:
            position = insertion.end()
            yield "", _unescaped(insertion[1])
        elif script.startswith("d", position):
            position += 1
        else:
            return


def _literal_pattern(pattern: str, is_extended: bool) -> str:
    """The text that a pattern matches, or none if it can match several. A dot is nearly always a dot."""
    pattern = _ANCHORS.sub("", pattern)
    syntax = _EXTENDED_SYNTAX if is_extended else _BASIC_SYNTAX
    if any(map(syntax.fullmatch, _PIECE.findall(pattern))):
        return ""
    return _unescaped(pattern)


def _literal_replacement(replacement: str, matched: str, is_perl: bool) -> str | None:
    pieces = _PIECE.findall(replacement)
    if any(map(_SED_REFERENCE.fullmatch, pieces)):
        return None
    if is_perl:
        return None if _PERL_VARIABLE.search(replacement) else _unescaped(replacement)
    if "&" in pieces and not matched:
        return None
    return "".join(matched if piece == "&" else _unescaped(piece) for piece in pieces)


def _unescaped(text: str) -> str:
    return "".join(_SED_ESCAPED.get(piece, piece[-1]) for piece in _PIECE.findall(text))
