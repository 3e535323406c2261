"""`forget` and `exclude`: removing from the store, and from everything that is made from it."""

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.observations.backlog import unobserved_keys
from cursor_chat_history.linker.observations.run import observe_now
from cursor_chat_history.linker.repositories.identity import check_known_locations
from cursor_chat_history.linker.results import Removal
from cursor_chat_history.linker.scratch_folders import remove_scratch_folders
from cursor_chat_history.linker.sync.lock import sync_lock
from cursor_chat_history.linker.sync.own_output import OwnOutput
from cursor_chat_history.store import Store
from cursor_chat_history.store.hook_inbox import waiting_notes
from cursor_chat_history.store.read.conversations import keys_of
from cursor_chat_history.store.read.exclusions import ExclusionKind
from cursor_chat_history.store.repair.recover import damaged_files
from cursor_chat_history.store.sqlite import Database, read
from cursor_chat_history.store.write.forget import conversations_under, filter_outputs, forget, run_cleanups


def remove(store: Store, listener: SyncListener, kind: ExclusionKind, name: str) -> Removal:
    """Forget a conversation or a project, in the store and in everything that is made from it.

    If this is interrupted, the next sync finishes it.
    """
    # Every sync loads this module, and has no use for these.
    from cursor_chat_history.linker.recall.prepare import update_recall_subscription
    from cursor_chat_history.linker.sync.hook_notes import apply_notes

    with sync_lock(store):
        # A timeline may have their rows from another store, and only an observation tells which those are.
        names = [name] if kind == "conversation" else conversations_under(store, name)
        observe_now(store, listener, keys_of(store, names))
        forgotten = forget(store, kind, name)
        check_known_locations(store, None)
        apply_notes(store, waiting_notes(), Checkouts())  # they may hold its edits
        update_recall_subscription(store)  # the project may have been the last with recall on
        unwritten = listener.write_timelines(store, unobserved_keys(store))
        finish_removals(store, listener)
    return Removal(
        forgotten.conversation_ids, forgotten.forks, unwritten, damaged_files(store.path), forgotten.published
    )


def finish_removals(store: Store, listener: SyncListener) -> None:
    """Clear what was forgotten or redacted from wherever it may linger.

    That is our own output in other conversations, our other files and the free pages of the store. The store
    notes a pending clean-up until all are done.
    """
    if not pending_cleanups(store):
        return
    own_output = OwnOutput(store, listener)
    if own_output.forgotten:
        filter_outputs(store, own_output.without_forgotten)
    conversation_ids = pending_cleanups(store)
    listener.remove_copies_of(conversation_ids)
    remove_scratch_folders(store.path, "importing")
    remove_scratch_folders(store.path, "reviewing")
    run_cleanups(store, conversation_ids)


def pending_cleanups(store: Database) -> list[str]:
    """List the conversations whose text has left the tables, and may linger in free pages or other files."""
    with read(store) as transaction:
        return transaction.column(str, "SELECT conversation_id FROM leftovers")
