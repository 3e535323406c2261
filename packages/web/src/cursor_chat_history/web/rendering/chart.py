"""Activity over time, as bars."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

_FEWEST_BARS = 28
_MOST_BARS = 78
_WEEK = 7


class Bar(NamedTuple):
    """The conversations that began in one day or week."""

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


def bars_of(counts: dict[date, int]) -> Chart:
    """Chart up to the last day of work: by day for a short history, and by week for a long one."""
    last = max(counts)
    days = (last - min(counts)).days + 1
    width = 1 if days <= _MOST_BARS else _WEEK
    last += timedelta(days=(width - 1 - last.weekday()) % width)  # a week ends on a Sunday
    by_age: Counter[int] = Counter()
    for day, count in counts.items():
        by_age[(last - day).days // width] += count
    ages = range(min(max(max(by_age) + 1, _FEWEST_BARS), _MOST_BARS))
    most = max(by_age[age] for age in ages)
    bars = []
    for age in reversed(ages):
        end = last - timedelta(days=age * width)
        bars.append(Bar(end - timedelta(days=width - 1), end, by_age[age], 100 * by_age[age] / most))
    return Chart("day" if width == 1 else "week", bars, most)
