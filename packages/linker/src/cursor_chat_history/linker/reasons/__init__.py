"""Choosing the passages of a conversation that tell why some lines are so. No model is called."""

from cursor_chat_history.linker.reasons.choosing import reasons_for
from cursor_chat_history.linker.reasons.signals import Subject

__all__ = ["Subject", "reasons_for"]
