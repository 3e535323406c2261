"""Finding the repositories that `setup` put hooks in, wherever they are now."""

import os
from contextlib import suppress

from cursor_chat_history.cli.wiring import checkout_of
from cursor_chat_history.hooks.git.checkouts import Checkout
from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.sync.identity import check_known_places
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.locations import store_path
from cursor_chat_history.store.recording import moves


def hooked_checkouts(plan: Plan, current: Checkout | None) -> list[Checkout]:
    """Those that cannot be found get a note in the plan."""
    former_places = _former_places(current)
    found = [current] if current else []
    for top in sorted(plan.manifest.repositories):
        new_places = [place.top for place in former_places if place.folder == top]
        found += filter(None, map(checkout_of, [top, *new_places]))
        if not all(os.path.exists(f"{place}/.git") for place in new_places or [top]):
            plan.notes.append(
                f"The repository that was at {top} is no longer there. "
                "If it was moved, it still has our hooks: run `uninstall` in it."
            )
    return found


def _former_places(current: Checkout | None) -> list[moves.FormerPlace]:
    """Uninstalling must work with no store, or a broken one."""
    if os.path.exists(store_path()):
        with suppress(StoreError), Store.open() as store:
            check_known_places(store, current)
            with store.reading() as transaction:
                return moves.former_places(transaction)
    return []
