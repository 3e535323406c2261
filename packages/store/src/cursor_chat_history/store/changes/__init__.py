"""One log of changes, with a position for each consumer, feeds everything that is derived."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.changes.log import (
        COMMIT,
        CONVERSATION,
        LINKS,
        OBSERVATION,
        PLACEMENT,
        SHARED,
        Advance,
        Change,
        Consumer,
        has_pending_changes,
        pending_changes,
        position_of,
        rule_version,
    )
    from cursor_chat_history.store.changes.recording import advance_consumer, note_rule_version, trim_log
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "COMMIT",
    "CONVERSATION",
    "LINKS",
    "OBSERVATION",
    "PLACEMENT",
    "SHARED",
    "Advance",
    "Change",
    "Consumer",
    "advance_consumer",
    "has_pending_changes",
    "note_rule_version",
    "pending_changes",
    "position_of",
    "rule_version",
    "trim_log",
]
