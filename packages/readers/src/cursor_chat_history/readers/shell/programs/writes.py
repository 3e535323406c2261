"""What the readers of each language find."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

Replacement: TypeAlias = tuple[str, str]
"""Old text and new. The old is empty where it is not known, or nothing was replaced."""


class Write(NamedTuple):
    """A file that a program wrote. With neither of the last two, its text is unknown."""

    name: str
    replacements: Sequence[Replacement] = ()
    whole_text: str | None = None
