"""A file's lines, in runs that one conversation wrote."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.lines.writers import Origin


class Run(NamedTuple):
    start: int
    end: int
    conversation_id: str | None
    """None if no writer was found on this machine."""


def runs_of(origins: Mapping[int, Origin]) -> list[Run]:
    def writer_of(number: int) -> str | None:
        edit = origins[number].edit
        return edit.conversation_id if edit else None

    runs = []
    for conversation_id, group in groupby(sorted(origins), key=writer_of):
        numbers = list(group)
        runs.append(Run(numbers[0], numbers[-1], conversation_id))
    return runs
