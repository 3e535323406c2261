"""Dates and phrases such as `last week`, in the user's own time zone."""

import calendar
import re
from datetime import date, datetime, time, timedelta

from cursor_chat_history.store.errors import InvalidInputError

FORMS = "today, yesterday, this week, last week, this month, last month, or last N days, weeks or months"

_RECENT = re.compile(r"(?:last|past) (\d{1,4}) (day|week|month)s?")

Span = tuple[datetime | None, datetime | None]
"""The start is included and the end is not."""


def time_span(phrase: str | None = None, start: str | None = None, end: str | None = None) -> Span:
    """A phrase overrides the dates. Both dates are included."""
    try:
        if phrase:
            return _from_phrase(" ".join(phrase.lower().split()), datetime.now().astimezone())
        since, until = _bound(start, 0) if start else None, _bound(end, 1) if end else None
    except (OverflowError, ValueError, OSError):
        raise InvalidInputError("That time is too far away. Use a date between 1971 and 9000.") from None
    if since and until and since >= until:
        raise InvalidInputError(f"The start date {start} is after the end date {end}.")
    return since, until


def _from_phrase(phrase: str, now: datetime) -> Span:
    today = now.date()
    monday, first = today - timedelta(days=today.weekday()), today.replace(day=1)
    named = {
        "today": (today, None),
        "yesterday": (today - timedelta(days=1), today),
        "this week": (monday, None),
        "last week": (monday - timedelta(weeks=1), monday),
        "this month": (first, None),
        "last month": (_months_before(first, 1), first),
    }
    if phrase in named:
        since, until = named[phrase]
        return _midnight(since), _midnight(until) if until else None
    if not (recent := _RECENT.fullmatch(phrase)):
        raise InvalidInputError(f"Unknown time range {phrase[:60]!r}. Use {FORMS}.")
    count, unit = int(recent[1]), recent[2]
    days = (
        (today - _months_before(today, count)).days
        if unit == "month"
        else count * (7 if unit == "week" else 1)
    )
    return now - timedelta(days=days), None


def _bound(text: str, days_on: int) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InvalidInputError(f"{text[:60]!r} is not a date. Use YYYY-MM-DD.") from None
    return moment.astimezone() if ":" in text else _midnight(moment.date() + timedelta(days=days_on))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone()


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
