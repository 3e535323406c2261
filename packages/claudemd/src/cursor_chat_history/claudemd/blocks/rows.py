"""A timeline's row, and how it is recognised after it has been written to a file."""

from typing import NamedTuple

from cursor_chat_history.store.observations import observation_digest


class Row(NamedTuple):
    local_time: str
    """`YYYY-MM-DD HH:MM`."""
    type: str
    title: str

    @property
    def digest(self) -> str:
        return observation_digest(self.local_time, self.title)

    @property
    def is_about_reading(self) -> bool:
        return self.type in ("discovery", "decision")
