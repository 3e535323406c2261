"""What `History` reports of its sources, and of a removal."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.linker.copies import Unwritten
from cursor_chat_history.store.sources import SourceContents


class SourceReport(NamedTuple):
    label: str
    places: Sequence[Path]
    """Where it was looked for."""
    contents: SourceContents
    problems: list[str]


class Removal(NamedTuple):
    """What was forgotten, and where it may still be found."""

    conversation_ids: list[str]
    forks: list[str]
    unwritten_timelines: list[Unwritten]
    damaged_stores: list[Path]
    published: list[str]
    """Those whose reasons are still on a remote."""
