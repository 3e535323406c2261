"""What went wrong while reading, kept so that a fault is never shown as "no history"."""

from collections import Counter
from dataclasses import dataclass, field

UNKNOWN_TYPE = "record of an unknown type"


class UnreadableSourceError(Exception):
    """A file is there but cannot be understood; the message gives the cause."""


@dataclass(slots=True)
class Report:
    skipped: Counter[str] = field(default_factory=Counter)
    """How many records were stepped over, by reason. A reason never quotes a record's content."""
    problems: list[str] = field(default_factory=list)
    """Files and folders that could not be read, each with its cause."""

    def skip(self, reason: str) -> None:
        self.skipped[reason] += 1

    def problem(self, place: object, cause: Exception | str) -> None:
        if isinstance(cause, OSError) and cause.strerror:
            cause = cause.strerror  # the whole error would name the place again
        self.problems.append(f"{place}: {cause}")
