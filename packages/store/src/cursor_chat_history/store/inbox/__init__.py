"""The folder in which hooks leave notes for the next sync. It needs no database."""

from cursor_chat_history.store.inbox.notes import (
    discard,
    host_of,
    inbox_folder,
    last_fired,
    leave_note,
    left_at_ms,
    mark_fired,
    waiting_notes,
)

__all__ = [
    "discard",
    "host_of",
    "inbox_folder",
    "last_fired",
    "leave_note",
    "left_at_ms",
    "mark_fired",
    "waiting_notes",
]
