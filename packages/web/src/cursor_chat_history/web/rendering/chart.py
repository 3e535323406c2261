"""Activity over time, as bars."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

_FEWEST_BARS = 28
_MOST_BARS = 78
_WEEK = 7


class Bar(NamedTuple):
    """The conversations in which something was said on one day, or in one week."""

    first_day: date
    last_day: date
    conversations: int
    height: float
    """As a percentage of the tallest."""


class Chart(NamedTuple):
    """Bars of one `unit`, oldest first. `most` is the count of the tallest."""

    unit: str
    bars: list[Bar]
    most: int


def chart_of(first: date, last: date, count_between: Callable[[Sequence[datetime]], list[int]]) -> Chart:
    """Chart up to the last day of work: by day for a short history, and by week for a long one."""
    width = 1 if (last - first).days < _MOST_BARS else _WEEK
    last += timedelta(days=(width - 1 - last.weekday()) % width)  # a week ends on a Sunday
    length = min(max((last - first).days // width + 1, _FEWEST_BARS), _MOST_BARS)
    starts = [last + timedelta(days=1 - age * width) for age in range(length, -1, -1)]
    counts = count_between([datetime.combine(day, time()).astimezone() for day in starts])
    most = max(counts)
    bars = [
        Bar(start, start + timedelta(days=width - 1), count, 100 * count / (most or 1))
        for start, count in zip(starts, counts, strict=False)
    ]
    return Chart("day" if width == 1 else "week", bars, most)
