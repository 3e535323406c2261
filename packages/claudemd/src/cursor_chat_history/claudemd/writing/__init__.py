"""Deciding which folders get which rows, and writing them."""

from cursor_chat_history.claudemd.writing.files import Outcome
from cursor_chat_history.claudemd.writing.git_facts import GitFacts
from cursor_chat_history.claudemd.writing.keeping_up import write_stale_timelines
from cursor_chat_history.claudemd.writing.timelines import Timelines

__all__ = ["GitFacts", "Outcome", "Timelines", "write_stale_timelines"]
