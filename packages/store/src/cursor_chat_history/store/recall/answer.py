"""What is prepared for some lines of a file, as it is handed to the store."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Author(NamedTuple):
    """A message of one of our conversations, or else a part that a teammate shared."""

    conversation_key: int | None
    message_number: int
    part_key: int | None = None


class Quote(NamedTuple):
    text: str
    speaker: str
    """As the agent is told it."""
    worth: int
    about: list[str]
    """The checksums of the lines that it speaks of most. It is not told once one of them has gone."""


class PreparedAnswer(NamedTuple):
    author: Author
    time: int
    checksums: Collection[str]
    quotes: Sequence[Quote]
