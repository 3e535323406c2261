"""A timeline's row, and how it is recognised after it has been written to a file."""

import html
from hashlib import sha256
from typing import NamedTuple


class Row(NamedTuple):
    local_time: str
    """`YYYY-MM-DD HH:MM`."""
    type: str
    title: str

    @property
    def digest(self) -> str:
        """Of its time and its title's letters, which escaping and tidying leave as they are."""
        characters = html.unescape(self.title)
        letters = "".join(
            character for character in characters if character.isalnum() and character <= "\uffff"
        )
        return sha256(f"{self.local_time} {letters}".encode()).hexdigest()[:16]

    @property
    def is_about_reading(self) -> bool:
        return self.type in ("discovery", "decision")
