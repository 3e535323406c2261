"""An observation is one line on what a turn did, with the files that it did it to."""

import html
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple


class NewObservation(NamedTuple):
    time: int
    type: str
    title: str
    last_number: int
    """That of its last message. 0 when only hooks have told of the turn."""
    files: Mapping[int, bool]
    """Says of each file's key whether it was modified or only read."""
    edit_keys: Sequence[int]


class Observed(NamedTuple):
    """A conversation's new observations, and how far they reach."""

    conversation_key: int
    observations: Sequence[NewObservation]
    until: int
    highest_number: int


def observation_digest(local_time: str, title: str) -> str:
    """Make what an observation is known by outside the store. Tidying its title leaves it alone."""
    characters = html.unescape(title)
    letters = "".join(character for character in characters if character.isalnum() and character <= "\uffff")
    return sha256(f"{local_time} {letters}".encode()).hexdigest()[:16]
