"""Instants, and spans of time as people say them."""

from cursor_chat_history.store.times.instants import DAY_MS, END_OF_TIME_MS, from_ms, now, now_ms, to_ms
from cursor_chat_history.store.times.phrases import time_span

__all__ = ["DAY_MS", "END_OF_TIME_MS", "from_ms", "now", "now_ms", "time_span", "to_ms"]
