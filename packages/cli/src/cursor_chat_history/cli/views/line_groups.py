"""Grouping the runs of an answer about many lines, so that each conversation is told of once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from cursor_chat_history.linker.why.writers import by_writer, line_count

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import LineOrigin
    from cursor_chat_history.store import Reason

Span: TypeAlias = tuple[int, int]

_MOST_SPANS = 6


class LineGroup(NamedTuple):
    """The runs of lines that one conversation wrote or, where none is known, one commit."""

    origins: list[LineOrigin]
    """The longest first."""

    @property
    def size(self) -> int:
        return line_count(self.origins)

    @property
    def first_line(self) -> int:
        return min(origin.start_line for origin in self.origins)

    @property
    def lines(self) -> str:
        return named_lines((origin.start_line, origin.end_line) for origin in self.origins)

    @property
    def commit_hashes(self) -> list[str | None]:
        """None stands for lines that are not committed yet, or are older than a shallow clone."""
        return list(dict.fromkeys(origin.commit_hash for origin in self.origins))

    def reasons(self, most: int | None) -> list[Reason]:
        """Give each passage once, marked with its lines. Every run's best comes before any run's second."""
        ranked = [
            (rank, reason, origin) for origin in self.origins for rank, reason in enumerate(origin.reasons)
        ]
        best: dict[str, Reason] = {}
        for _, reason, origin in sorted(ranked, key=lambda row: row[0]):
            span = {"start_line": origin.start_line, "end_line": origin.end_line}
            best.setdefault(reason.passage, reason.model_copy(update=span if len(self.origins) > 1 else {}))
        return sorted(list(best.values())[:most], key=lambda reason: reason.start_line or 0)


def groups_of(origins: Sequence[LineOrigin]) -> list[LineGroup]:
    """Group runs of lines, in the order of the file."""
    return list(map(LineGroup, by_writer(origins)))


def named_lines(spans: Iterable[Span]) -> str:
    """Name some lines, as in "lines 3-8, 12". Spans that touch come as one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + 1:
            start = joined.pop()[0]
        joined.append((start, end))
    names = [f"{start}-{end}" if end > start else f"{start}" for start, end in joined]
    if len(names) > _MOST_SPANS:
        names[_MOST_SPANS - 1 : -1] = ["…"]
    is_one = joined[0][0] == joined[-1][1]
    return f"{'line' if is_one else 'lines'} {', '.join(names)}"


def lines_of(reason: Reason) -> str | None:
    """Name the lines that a reason is about, if it is marked with them."""
    if reason.start_line and reason.end_line:
        return named_lines([(reason.start_line, reason.end_line)])
    return None
