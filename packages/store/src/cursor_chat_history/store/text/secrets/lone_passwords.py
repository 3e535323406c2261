"""A word with small letters, capitals, digits and a symbol is a password, though nothing near it says so."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span, values

_SYMBOL = "[!@#$%&*^]"
_WORD = re.compile(r"""(?<![^\s"'`:=(])[A-Za-z0-9][\w!@#$%&*^-]{8,40}+(?=[.,;]?(?:[\s"'`)]|\Z))""", re.ASCII)
_KINDS = [re.compile(kind) for kind in ("[a-z]", "[A-Z]", r"\d", _SYMBOL)]
_NOTATION = re.compile(
    r"""
      .*![A-Z]{1,2}\d+  # a cell of a sheet
    | [\w$]+\$\d\d? | [A-Za-z]+\$[A-Za-z]+\d? | .*\$\$.*  # a class that a compiler named
    | \w+@(?:[0-9a-f]{6,}|v?\d\d?)  # an object and its address, a package and its version
    | (?i:issue|pr|bug|ticket|order|build|line|worker|thread)\w*\#\d+ | \w+\#[a-z_]+\d?  # a reference
    | \w+[*^&]+\d | .*&&.*  # arithmetic
    """,
    re.VERBOSE,
)

SIGN = f"[A-Za-z][A-Za-z0-9-]*[0-9][A-Za-z]*{_SYMBOL}|[A-Za-z0-9]{_SYMBOL}[A-Za-z]*[0-9]"


def lone_password_spans(line: str) -> Iterator[Span]:
    for found in _WORD.finditer(line):
        word = found[0]
        has_every_kind = all(kind.search(word) for kind in _KINDS)
        if has_every_kind and values.is_password_shaped(word) and not _NOTATION.fullmatch(word):
            yield found.span()
