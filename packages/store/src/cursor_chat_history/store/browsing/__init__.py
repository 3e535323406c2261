"""Lists of conversations, and figures about them."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.browsing.figures import analytics
    from cursor_chat_history.store.browsing.listing import conversation_ids, totals_of
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = ["analytics", "conversation_ids", "totals_of"]
