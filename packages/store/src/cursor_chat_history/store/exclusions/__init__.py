"""What the user has asked us not to keep."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.exclusions.list_file import ExclusionKind
    from cursor_chat_history.store.exclusions.standing import (
        excluded,
        exclusion_named,
        forgotten_ids,
        has_unfinished_removals,
        is_excluded,
        kept_out_with,
        leftovers,
        places_of,
        was_lifted,
    )
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "ExclusionKind",
    "excluded",
    "exclusion_named",
    "forgotten_ids",
    "has_unfinished_removals",
    "is_excluded",
    "kept_out_with",
    "leftovers",
    "places_of",
    "was_lifted",
]
