"""Ranked search, and the filters that every question shares."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.search.filters import agents_meant
    from cursor_chat_history.store.search.relevance import Likeness
    from cursor_chat_history.store.search.request import Breakdown, Operator, Scope, SearchType
    from cursor_chat_history.store.search.scope import ids_in_scope
    from cursor_chat_history.store.search.terms import check_size
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "Breakdown",
    "Likeness",
    "Operator",
    "Scope",
    "SearchType",
    "agents_meant",
    "check_size",
    "ids_in_scope",
]
