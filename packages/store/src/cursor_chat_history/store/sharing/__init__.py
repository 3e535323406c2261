"""The reasons that teammates have shared, and what the user has kept back from them."""

from typing import TYPE_CHECKING

from cursor_chat_history.store.lazy_names import load_name

if TYPE_CHECKING:
    from cursor_chat_history.store.sharing.finding import (
        SharedPart,
        SharedTotals,
        has_shared_parts,
        is_shared,
        own_identities,
        quotes_of,
        shared_parts,
        shared_row,
        shared_totals,
        stored_blobs,
    )
    from cursor_chat_history.store.sharing.recording import (
        NewNote,
        NewPart,
        add_own_identity,
        merge_withheld,
        remove_notes,
        save_notes,
        stop_withholding,
        withhold,
    )
    from cursor_chat_history.store.sharing.searching import search_shared
    from cursor_chat_history.store.sharing.withheld import SharingChoice, sharing_choices, withheld_names
else:

    def __getattr__(name: str) -> object:
        return load_name(__name__, name)


__all__ = [
    "NewNote",
    "NewPart",
    "SharedPart",
    "SharedTotals",
    "SharingChoice",
    "add_own_identity",
    "has_shared_parts",
    "is_shared",
    "merge_withheld",
    "own_identities",
    "quotes_of",
    "remove_notes",
    "save_notes",
    "search_shared",
    "shared_parts",
    "shared_row",
    "shared_totals",
    "sharing_choices",
    "stop_withholding",
    "stored_blobs",
    "withheld_names",
    "withhold",
]
