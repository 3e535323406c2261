"""What sync asks of a reader, from the cheapest question to the dearest.

`files` runs before every query, so it only lists and stats. `entries` runs when one of those files
changed. An entry's `load` runs when its fingerprint changed.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cursor_chat_history.hooks.formats.files import SourceFile
from cursor_chat_history.hooks.formats.report import Report
from cursor_chat_history.store.transcript import Transcript


@dataclass(frozen=True, slots=True)
class Entry:
    """One conversation that a source holds, its subagents included. A source lists each id once."""

    conversation_id: str
    fingerprint: str
    location: str
    load: Callable[[Report], Transcript | None]
    """Called before the next entry is asked for. Gives None for a draft with no messages."""


@dataclass(frozen=True, slots=True)
class Reader:
    name: str
    label: str
    version: int
    """Raise it when the reader improves, and everything it can still find is read again."""
    places: Callable[[], Sequence[Path]]
    """Where it looks, whether or not anything is there."""
    files: Callable[[Report], Iterable[SourceFile]]
    entries: Callable[[Sequence[SourceFile], Report], Iterable[Entry]]
    richness: int = 0
    """Of two sources that hold one conversation, the richer is kept."""
    marks_undone: bool = False
    """A rewind leaves its messages in the source, and the reader marks them. Other agents delete them."""
