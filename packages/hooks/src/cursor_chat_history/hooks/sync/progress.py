"""What a sync tells whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Takes the step, how much of it is done and, if known, of how much. It may raise to stop the sync."""


class ObservationSaved(Protocol):
    def __call__(self, observation_keys: list[int], /) -> None:
        """Called with observations that are safely stored. It must not raise."""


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
