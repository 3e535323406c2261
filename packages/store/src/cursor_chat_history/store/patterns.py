"""Regular expressions that are compiled when they are first used.

Our rules have hundreds, and recording one new message needs a tenth of them. Compiling all would take as long
as the rest of that work.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, Protocol, cast


class Regex(Protocol):
    """What we use of a compiled pattern. It is no `re.Pattern`, and the functions of `re` do not take it."""

    pattern: str

    def search(self, text: str, start: int = ..., end: int = ..., /) -> re.Match[str] | None: ...
    def match(self, text: str, start: int = ..., end: int = ..., /) -> re.Match[str] | None: ...
    def fullmatch(self, text: str, start: int = ..., end: int = ..., /) -> re.Match[str] | None: ...
    def finditer(self, text: str, start: int = ..., end: int = ..., /) -> Iterator[re.Match[str]]: ...
    def findall(self, text: str, start: int = ..., end: int = ..., /) -> list[Any]: ...
    def split(self, text: str, /, maxsplit: int = ...) -> list[str]: ...
    def sub(self, new: str | Callable[[re.Match[str]], str], text: str, /, count: int = ...) -> str: ...


class _LazyRegex:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)  # so that the next use costs nothing
        return found


def lazy_regex(pattern: str, flags: int = 0) -> Regex:
    """Do as `re.compile` does, but later."""
    return cast(Regex, _LazyRegex(pattern, flags))
