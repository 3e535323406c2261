"""Times are UTC instants: `datetime` in Python, and epoch milliseconds in the file."""

from datetime import UTC, datetime, timedelta

DAY_MS = 86_400_000
END_OF_TIME_MS = 2**62
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_ms(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def from_ms(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def now() -> datetime:
    return datetime.now(UTC)


def now_ms() -> int:
    return to_ms(now())
