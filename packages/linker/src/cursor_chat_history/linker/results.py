"""What `History` reports: of a sync and its progress, of its sources, and of a removal."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.listener import Unwritten

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Takes the step, how much of it is done and, if known, of how much. It may raise to stop the sync."""


def no_progress(step: str, done: int, total: int | None) -> None:
    """Ignore progress. This is the default `Progress`."""
    return


@dataclass
class SyncResult:
    """What one sync did, and what it could not read."""

    conversations_changed: int = 0
    commits_recorded: int = 0
    events_applied: int = 0
    observations_saved: int = 0
    records_skipped: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Freshness:
    """Whether the store is up to date with the agents' histories and the repositories."""

    is_complete: bool = False
    """Otherwise there is more to read, and answers come from what is stored so far."""
    problems: list[str] = field(default_factory=list)
    """What could not be read."""


@dataclass(frozen=True)
class SourceContents:
    """How much was read from a source, and what was skipped."""

    conversations: int
    messages: int
    silent: int
    """Entries whose records were all skipped: the sign of a format that has changed."""
    silent_lately: int
    """How many of those were read in a row, with none since that gave a message."""
    skipped: Counter[str]
    skipped_in: dict[str, str]
    """For each reason, the id of the conversation in which it was met last."""


class SourceReport(NamedTuple):
    """The state of one of the agents' history sources, as `doctor` shows it."""

    label: str
    locations: Sequence[Path]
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
