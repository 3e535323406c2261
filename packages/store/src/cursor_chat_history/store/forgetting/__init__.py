"""Removing conversations and projects from the store and from all its files."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.forgetting.excluded_turns import remove_excluded_turns
    from cursor_chat_history.store.forgetting.lingering import clear_leftovers, filter_outputs
    from cursor_chat_history.store.forgetting.removing import (
        Forgotten,
        carry_out_listed,
        conversations_under,
        forget,
        lift,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Forgotten",
    "carry_out_listed",
    "clear_leftovers",
    "conversations_under",
    "filter_outputs",
    "forget",
    "lift",
    "remove_excluded_turns",
]
