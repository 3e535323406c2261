"""The arguments of PowerShell's cmdlets, whose options may stand anywhere, in any case, and cut short."""

from typing import NamedTuple

_SWITCHES = (
    *("append", "asbytestream", "confirm", "debug", "force", "noclobber", "nonewline", "nooverwrite"),
    *("passthru", "verbose", "whatif"),
)
_PATH_OPTIONS = ("path", "literalpath", "filepath", "pspath", "lp")
_VALUE_OPTIONS = ("value", "inputobject")


class CmdletArguments(NamedTuple):
    """What a cmdlet such as `Set-Content` was given. What it was not given is empty."""

    path: str
    value: str
    switches: set[str]
    """Those that are on, by their whole names in lower case."""


def cmdlet_arguments(arguments: list[str]) -> CmdletArguments:
    """Read a cmdlet's arguments. Of those without a name, the first is the path and the next the value."""
    named = {}
    unnamed = []
    switches = set()
    words = iter(arguments)
    for word in words:
        if not word.startswith("-") or "\n" in word:
            unnamed.append(word)
            continue
        name, _, value = word[1:].partition(":")
        option = _whole_name(name.lower())
        if option not in _SWITCHES:
            named[option] = value or next(words, "")
        elif value.lower() != "$false":
            switches.add(option)
    rest = iter(unnamed)
    path = next(filter(None, map(named.get, _PATH_OPTIONS)), "") or next(rest, "")
    value = next(filter(None, map(named.get, _VALUE_OPTIONS)), "") or next(rest, "")
    return CmdletArguments(path, value, switches)


def _whole_name(start: str) -> str:
    known = (*_PATH_OPTIONS, *_VALUE_OPTIONS, *_SWITCHES)
    return next((name for name in known if name.startswith(start)), start)
