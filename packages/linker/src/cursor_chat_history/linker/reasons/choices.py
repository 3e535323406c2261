"""The passages that the user's own model has chosen as the reasons for some lines."""

from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store.sqlite import Database


def stored_choice(store: Database, subject: Subject) -> list[str] | None:
    """Give the ids of the chosen passages, best first. None if no model was asked about these lines."""
    return None
