"""Reading the dates, and phrases such as `last week`, that users give. They are in the user's time zone."""

import calendar
import re
from datetime import date, datetime, time, timedelta

from cursor_chat_history.store.errors import InvalidInputError

_PHRASES = (
    "today, yesterday, this week, last week, the same with month or year, or last N days, weeks or months"
)

_RECENT = re.compile(r"(?:last|past) (\d{1,4}) (day|week|month)s?")

_AGO = re.compile(r"(\d{1,4}|an?|one) (minute|hour|day|week|month|year)s? ago")

_TimeSpan = tuple[datetime | None, datetime | None]


def time_span(phrase: str | None = None, start: str | None = None, end: str | None = None) -> _TimeSpan:
    """Read a phrase, or else two dates, both of which are included.

    The span that is returned includes its start and not its end.
    """
    try:
        if phrase:
            return _from_phrase(" ".join(phrase.lower().split()), datetime.now().astimezone())
        since = _bound(start, days_on=0) if start else None
        until = _bound(end, days_on=1) if end else None
    except (OverflowError, ValueError, OSError):
        raise InvalidInputError("That time is too far away. Use a date between 1971 and 9000.") from None
    if since and until and since >= until:
        raise InvalidInputError(f"The start date {start} is after the end date {end}.")
    return since, until


def _from_phrase(phrase: str, now: datetime) -> _TimeSpan:
    today = now.date()
    monday = today - timedelta(days=today.weekday())
    first = today.replace(day=1)
    named = {
        "today": (today, None),
        "yesterday": (today - timedelta(days=1), today),
        "this week": (monday, None),
        "last week": (monday - timedelta(weeks=1), monday),
        "this month": (first, None),
        "last month": (_months_before(first, 1), first),
        "this year": (first.replace(month=1), None),
        "last year": (date(today.year - 1, 1, 1), first.replace(month=1)),
    }
    if phrase in named:
        since, until = named[phrase]
        return _midnight(since), _midnight(until) if until else None
    recent = _RECENT.fullmatch(phrase)
    if not recent:
        raise InvalidInputError(f"Unknown time range {phrase[:60]!r}. Use {_PHRASES}.")
    count = int(recent[1])
    if recent[2] == "month":
        days = (today - _months_before(today, count)).days
    elif recent[2] == "week":
        days = count * 7
    else:
        days = count
    return now - timedelta(days=days), None


def _bound(text: str, days_on: int) -> datetime:
    """Read one end of a span: a date, a time, or words such as `yesterday` and `2 weeks ago`."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        return _bound_in_words(" ".join(text.lower().replace(".", " ").split()), days_on)
    if ":" in text:
        return moment.astimezone()
    return _midnight(moment.date() + timedelta(days=days_on))


def _bound_in_words(words: str, days_on: int) -> datetime:
    now = datetime.now().astimezone()
    ago = _AGO.fullmatch(words)
    if ago is None:
        try:
            since, until = _from_phrase(words, now)
        except InvalidInputError:
            raise InvalidInputError(
                f"{words[:60]!r} is not a date. Use YYYY-MM-DD, yesterday, or 2 weeks ago."
            ) from None
        return (until if days_on else since) or now
    count = int(ago[1]) if ago[1].isdigit() else 1
    if ago[2] in ("minute", "hour"):
        return now - timedelta(**{f"{ago[2]}s": count})
    if ago[2] in ("day", "week"):
        day = now.date() - timedelta(**{f"{ago[2]}s": count})
    else:
        day = _months_before(now.date(), count * (12 if ago[2] == "year" else 1))
    return _midnight(day + timedelta(days=days_on))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone()


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
