"""The rules for who made a commit and who wrote a line. They are pure: no git and no store."""

from cursor_chat_history.linker.attribution.case import Case, EarlierChange, FileCase
from cursor_chat_history.linker.attribution.decision import Decision, decide

__all__ = ["Case", "Decision", "EarlierChange", "FileCase", "decide"]
