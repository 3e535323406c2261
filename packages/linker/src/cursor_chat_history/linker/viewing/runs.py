"""A file's lines, in runs that one conversation wrote."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.lines.writers import Origin
from cursor_chat_history.store import Store
from cursor_chat_history.store.overviews import Label, labels_of
from cursor_chat_history.store.sharing import SharedPart
from cursor_chat_history.store.times import from_ms


class Run(NamedTuple):
    start: int
    end: int
    writer: Label | None
    """None if none was found on this machine."""


def runs_of(store: Store, origins: Mapping[int, Origin]) -> list[Run]:
    labels = labels_of(store, {origin.edit.conversation_id for origin in origins.values() if origin.edit})
    for origin in origins.values():
        if origin.shared:
            labels.setdefault(origin.shared.conversation_id, shared_label(origin.shared))

    def writer_of(number: int) -> Label | None:
        work = origins[number].edit or origins[number].shared
        return labels.get(work.conversation_id) if work else None

    runs = []
    for writer, group in groupby(sorted(origins), key=writer_of):
        numbers = list(group)
        runs.append(Run(numbers[0], numbers[-1], writer))
    return runs


def shared_label(part: SharedPart) -> Label:
    return Label(part.conversation_id, None, part.agent, from_ms(part.time), part.shared_by)
