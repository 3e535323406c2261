"""Grouping the runs of an answer about many lines by their writer, and choosing those worth explaining."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import LineOrigin

_REASONS_FOR_A_WRITER = 3


def by_writer(origins: Sequence[LineOrigin]) -> list[list[LineOrigin]]:
    """Group the runs that one conversation wrote or, where none is known, one commit.

    The groups come in the order of the file, and each has its longest run first.
    """
    groups: dict[object, list[LineOrigin]] = defaultdict(list)
    for origin in origins:
        # One sentence must be true of all the lines of a group.
        own_form = origin.start_line if origin.evidence == "adjusted" else None
        writer = origin.conversation_id or origin.commit_hash
        groups[writer, origin.evidence, own_form, origin.history_cut].append(origin)
    return [sorted(own, key=lambda origin: line_count([origin]), reverse=True) for own in groups.values()]


def chief_runs(origins: Sequence[LineOrigin], most_writers: int) -> Iterator[LineOrigin]:
    """Give the longest runs of the writers with the most lines, until so many writers have reasons.

    Give each run its reasons before taking the next.
    """
    with_reasons = 0
    for group in sorted(by_writer(origins), key=line_count, reverse=True):
        if with_reasons == most_writers:
            return
        leading: set[str] = set()
        for origin in group:
            if len(leading) < _REASONS_FOR_A_WRITER:
                yield origin
                leading.update(reason.passage for reason in origin.reasons[:1])
        with_reasons += bool(leading)


def line_count(origins: Sequence[LineOrigin]) -> int:
    return sum(origin.end_line - origin.start_line + 1 for origin in origins)
