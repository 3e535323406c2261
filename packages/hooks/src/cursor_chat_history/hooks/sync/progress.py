"""What a sync tells whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Takes the step, how much of it is done and, if known, of how much. It may raise to stop the sync."""


class Copies(Protocol):
    """The files that are made from the store, and must follow it."""

    def write_timelines(self) -> None:
        """Write those that are owed. It must not raise."""

    def remove_context_files(self, conversation_ids: list[str], /) -> None: ...


@dataclass
class SyncResult:
    conversations_changed: int = 0
    commits_recorded: int = 0
    events_applied: int = 0
    observations_saved: int = 0
    records_skipped: int = 0
    problems: list[str] = field(default_factory=list)


def no_progress(step: str, done: int, total: int | None) -> None:
    return
