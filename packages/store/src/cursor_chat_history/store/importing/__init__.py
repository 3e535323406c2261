"""Taking in what another store holds."""

from cursor_chat_history.store.importing.choices import Choice, choices_by_hand, merge_choices
from cursor_chat_history.store.importing.copies import (
    CopiedConversation,
    copied_conversation,
)
from cursor_chat_history.store.importing.merging import merge_conversation

__all__ = [
    "Choice",
    "CopiedConversation",
    "choices_by_hand",
    "copied_conversation",
    "merge_choices",
    "merge_conversation",
]
