"""What can be known of a Python program's strings without running it."""

import posixpath
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from cursor_chat_history.readers.shell.programs.writes import Replacement

_LONGEST_TEXT = 1_000_000
_SHORTEST_TELLING_PIECE = 20
_GAP = "\0"
_KEEP_THE_TEXT = ("strip", "lstrip", "rstrip", "encode", "decode", "splitlines", "split", "resolve", "str")


@dataclass(frozen=True)
class Unknown:
    """A value that is known at most by the literal text that was put into it."""

    replacements: tuple[Replacement, ...] = ()


@dataclass(frozen=True)
class OpenFile:
    name: str
    mode: str


Value: TypeAlias = "str | tuple[Value, ...] | Unknown | OpenFile"
"""A path is a string, and a list is a tuple."""


def replacements_in(value: Value) -> tuple[Replacement, ...]:
    """Give what a file gains and loses when the value is written as part of it."""
    if isinstance(value, str):
        return (("", value),)
    if isinstance(value, Unknown):
        return value.replacements
    if isinstance(value, tuple):
        return tuple(("", item) for item in value if isinstance(item, str))
    return ()


def joined(values: Sequence[Value], separator: str = "") -> Value:
    """Put values end to end."""
    texts = [value for value in values if isinstance(value, str)]
    if len(texts) == len(values):
        return _bounded(texts, separator)
    # A few characters beside an unknown value are a scrap of a line, which could be anywhere.
    telling = [value for value in values if not _is_scrap(value)]
    replacements = (replacement for value in telling for replacement in replacements_in(value))
    return Unknown(tuple(dict.fromkeys(replacements)))  # `text[:i] + new + text[i:]` has the same ones twice


def formatted(parts: Sequence[Value]) -> Value:
    """Fill in an f-string. A line with an unknown part is left out, since its scraps could be anywhere."""
    text = joined([part if isinstance(part, str) else _GAP for part in parts])
    if not isinstance(text, str) or _GAP not in text:
        return text
    known = "\n".join(line for line in text.split("\n") if _GAP not in line)
    changes = [change for part in parts if isinstance(part, Unknown) for change in part.replacements]
    return Unknown((*changes, ("", known)))


def joined_path(parts: Sequence[Value]) -> Value:
    names = [part for part in parts if isinstance(part, str)]
    if names and len(names) == len(parts) and sum(map(len, names)) < _LONGEST_TEXT:
        return posixpath.join(*names)
    return Unknown()


def result_of(function: str, arguments: Sequence[Value]) -> Value:
    """Give the result of a call that writes nothing. A method's first argument is its object."""
    match function, *arguments:
        case ("Path" | "joinpath" | "os.path.join", *parts):
            return joined_path(parts)
        case ("Path.cwd" | "os.getcwd",):
            return "."
        case ("dedent" | "textwrap.dedent", str(text)):
            return textwrap.dedent(text)
        case ("replace", str(text), str(old), str(new)) if old:
            return _bounded(text.split(old), new)
        case ("replace", Unknown(earlier), old, new, *_):
            return _replaced(earlier, old, new)
        case ("re.sub", _, str(new), Unknown(earlier), *_) if "\\" not in new:
            return _replaced(earlier, "", new)
        case ("re.sub", _, _, Unknown() as text, *_):
            return text
        case ("join", str(separator), tuple(items)):
            return joined(items, separator)
        case ("join", str(), Unknown() as lines):
            return lines
        case (name, value, *_) if name in _KEEP_THE_TEXT:
            return _kept(name, value)
    return Unknown()


def _is_scrap(value: Value) -> bool:
    return isinstance(value, str) and "\n" not in value and len(value) < _SHORTEST_TELLING_PIECE


def _kept(method: str, value: Value) -> Value:
    if isinstance(value, str) and method.startswith("split"):
        return Unknown()  # one piece may be all that is used
    return value


def _replaced(earlier: tuple[Replacement, ...], old: Value, new: Value) -> Unknown:
    if isinstance(old, str) and isinstance(new, str):
        return Unknown((*earlier, (old, new)))
    return Unknown(tuple(dict.fromkeys(earlier + replacements_in(new))))


def _bounded(texts: Sequence[str], separator: str) -> Value:
    if sum(map(len, texts)) + len(separator) * len(texts) > _LONGEST_TEXT:
        return Unknown()
    return separator.join(texts)
