"""Times are UTC instants: `datetime` in Python, epoch milliseconds in the file."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Dialect, Integer, TypeDecorator

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_ms(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def from_ms(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def now() -> datetime:
    return datetime.now(UTC)


class Instant(TypeDecorator[datetime]):
    impl = Integer
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else to_ms(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_ms(value)
