"""Checking that our hooks and our server are wired."""

from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.doctor.recall import check_recall
from cursor_chat_history.hooks.doctor.wiring import check_hooks

__all__ = ["Finding", "check_hooks", "check_recall"]
