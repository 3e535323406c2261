"""Times as agents write them."""

from datetime import UTC, datetime

_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_LATEST = datetime(2200, 1, 1, tzinfo=UTC)


def instant(value: object) -> datetime | None:
    """Read an ISO string or epoch milliseconds. None for anything else, such as 0 or a process's uptime."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
        elif isinstance(value, int | float):
            time = datetime.fromtimestamp(value / 1000, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    if time.tzinfo is None:
        time = time.replace(tzinfo=UTC)
    return time if _EARLIEST <= time < _LATEST else None
