"""The score that ranks links. Evidence decides whether there is one."""

from cursor_chat_history.store.times import DAY_MS

WINDOW_MS = 14 * DAY_MS
OVERLAP_WEIGHT = 0.7
RECENCY_WEIGHT = 0.3
THRESHOLD = 0.2

FOLLOW_UP_MS = 2 * 3_600_000
"""How long after a conversation's last word a commit can still be a follow-up to it."""

FRESH_MS = 4 * 3_600_000
"""Work that is committed this soon needs less to show for it."""
CLOCK_SLACK_MS = 2000
"""Git keeps whole seconds."""


def score(overlap: float, age_ms: int) -> float:
    recency = 1 - min(max(age_ms, 0), WINDOW_MS) / WINDOW_MS
    return round(OVERLAP_WEIGHT * overlap + RECENCY_WEIGHT * recency, 4)
