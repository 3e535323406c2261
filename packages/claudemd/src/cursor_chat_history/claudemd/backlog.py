"""The timelines' consumer of the change log. Every question loads this, so it imports no writer."""

from cursor_chat_history.store.change_log import OBSERVATION, Consumer

TIMELINES = Consumer("publishing", [OBSERVATION])
"""It is always on, so a migration subscribes it: undone rows are withdrawn even where timelines are off."""
