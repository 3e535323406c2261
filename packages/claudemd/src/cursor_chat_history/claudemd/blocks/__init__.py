"""A timeline as text: its tags, its rows, and its place in a file."""

from cursor_chat_history.claudemd.blocks.marks import (
    TimelineFile,
    may_hold_timeline,
    without_rows,
    without_timeline,
)

__all__ = ["TimelineFile", "may_hold_timeline", "without_rows", "without_timeline"]
