"""Forgetting a conversation or a project, in the store and in everything that is made from it."""

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.observations.backlog import unobserved_keys
from cursor_chat_history.linker.observations.observing import observe_now
from cursor_chat_history.linker.privacy.leftovers import finish_removals
from cursor_chat_history.linker.repositories.identity import check_known_places
from cursor_chat_history.linker.results import Removal
from cursor_chat_history.linker.sync.lock import sync_lock
from cursor_chat_history.linker.sync.notes import apply_notes
from cursor_chat_history.store import Store
from cursor_chat_history.store.conversations import keys_of
from cursor_chat_history.store.exclusions import ExclusionKind
from cursor_chat_history.store.forgetting import conversations_under, forget
from cursor_chat_history.store.inbox import waiting_notes
from cursor_chat_history.store.upkeep import damaged_files


def remove(store: Store, copies: Copies, kind: ExclusionKind, name: str) -> Removal:
    """If this is interrupted, the next sync finishes it."""
    with sync_lock(store):
        # A timeline may have their rows from another store, and only an observation tells which those are.
        names = [name] if kind == "conversation" else conversations_under(store, name)
        observe_now(store, copies, keys_of(store, names))
        forgotten = forget(store, kind, name)
        check_known_places(store, None)
        apply_notes(store, waiting_notes(), Checkouts())  # they may hold its edits
        unwritten = copies.write_timelines(store, unobserved_keys(store))
        finish_removals(store, copies)
    return Removal(
        forgotten.conversation_ids, forgotten.forks, unwritten, damaged_files(store.path), forgotten.published
    )
