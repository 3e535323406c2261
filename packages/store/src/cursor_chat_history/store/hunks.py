"""An edit as a diff: one hunk for each place that it changed.

A hunk is a list of lines that each begin with `+`, `-` or a space. It has no line numbers, since most
agents' records have none.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

Hunk: TypeAlias = Sequence[str]

DIVIDER = "@@"
"""The line that stands between two hunks."""


def joined(hunks: Iterable[Hunk]) -> str:
    """Give hunks as the one text in which they are stored."""
    return f"\n{DIVIDER}\n".join("\n".join(hunk) for hunk in hunks)


def hunks_in(text: str) -> list[list[str]]:
    """Take apart what `joined` gave."""
    return [hunk.split("\n") for hunk in text.split(f"\n{DIVIDER}\n")] if text else []


def old_side(hunk: Hunk) -> list[str]:
    """Give the lines that were there before."""
    return [line[1:] for line in hunk if line[0] != "+"]


def new_side(hunk: Hunk) -> list[str]:
    """Give the lines that were there afterwards."""
    return [line[1:] for line in hunk if line[0] != "-"]


def one_sided(mark: str, lines: Iterable[str]) -> list[str]:
    """Make a hunk of lines that were all added, or all removed."""
    return [mark + line for line in lines]
