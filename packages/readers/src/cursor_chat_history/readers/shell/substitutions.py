"""What `sed -i` and `perl -pi` put into a file and take out, where the script says so literally."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cursor_chat_history.readers.shell.invocations import Invocation

_IN_PLACE = re.compile(r"-[0-9aElnprsuwz]*+i|--in-place")
_TAKES_SCRIPT = re.compile(r"-[0-9aElnprsuwz]*+e|--expression")
_EXTENDED = re.compile(r"-[insuz]*+[Er]|--regexp-extended")
_SUBSTITUTION_START = re.compile(r"s\W")

_PLACE = r"(?:\d++|\$|\+\d++|/(?:[^/\\\n]|\\.)*+/)"
_ADDRESS = re.compile(rf"[\s;{{}}]*+(?:{_PLACE}(?:,{_PLACE})?\s*+!?[\s{{]*+)?")
_SUBSTITUTE = re.compile(r"s([^\w\s\\])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1(\w*+)", re.DOTALL)
_INSERT = re.compile(r"[aic](?:\\\n?|[ \t]++)((?:\\.|[^\\\n])*+)", re.DOTALL)
_ANCHORS = re.compile(r"^\^|(?<!\\)(?:\$$|\\[b<>])")
_BASIC_SYNTAX = re.compile(r"\\[(){}|+?]|\\[^\Wnt]|[*\[]")
_EXTENDED_SYNTAX = re.compile(r"\\[^\Wnt]|[*\[(){|+?]")
_PIECE = re.compile(r"\\.|.", re.DOTALL)
_ESCAPED = {"\\n": "\n", "\\t": "\t"}
_PERL_VARIABLE = re.compile(r"(?<!\\)(?:\$[\w{&]|@\w)")
_SED_REFERENCE = re.compile(r"\\[0-9ULul]")


class InPlaceEdit(NamedTuple):
    names: list[str]
    replacements: list[tuple[str, str]]
    """Pairs of old and new text. The old is empty where it is a pattern, or nothing was replaced."""


def in_place_edit(invocation: Invocation) -> InPlaceEdit | None:
    """Read a `sed` or `perl` that rewrites its files. Any other command gives None."""
    if invocation.name not in ("sed", "gsed", "perl") or not any(map(_IN_PLACE.match, invocation.arguments)):
        return None
    scripts, names = _scripts_and_names(invocation.arguments)
    is_perl = invocation.name == "perl"
    is_extended = is_perl or any(map(_EXTENDED.match, invocation.arguments))
    literal = [script for script in scripts if script not in invocation.command.filled_in]
    return InPlaceEdit(names, list(_replacements("\n".join(literal), is_extended, is_perl)))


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


def _replacements(script: str, is_extended: bool, is_perl: bool) -> Iterator[tuple[str, str]]:
    """Read commands up to the first that is of another kind."""
    position = 0
    while True:
        address = _ADDRESS.match(script, position)
        position = address.end() if address else position
        substitution = _SUBSTITUTE.match(script, position)
        insertion = _INSERT.match(script, position)
        if substitution:
            position = substitution.end()
            old = _literal_pattern(substitution[2], is_extended)
            new = _literal_replacement(substitution[3], old, is_perl)
            if new is not None and "e" not in substitution[4]:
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
    return "".join(_ESCAPED.get(piece, piece[-1]) for piece in _PIECE.findall(text))
