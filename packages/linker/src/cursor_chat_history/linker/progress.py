"""What a sync tells whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Takes the step, how much of it is done and, if known, of how much. It may raise to stop the sync."""


@dataclass
class SyncResult:
    conversations_changed: int = 0
    commits_recorded: int = 0
    events_applied: int = 0
    observations_saved: int = 0
    records_skipped: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Freshness:
    """How the store stands to the agents' histories and the repositories."""

    is_complete: bool = False
    """Otherwise there is more to read, and answers come from what is stored so far."""
    problems: list[str] = field(default_factory=list)
    """What could not be read."""


def no_progress(step: str, done: int, total: int | None) -> None:
    return
