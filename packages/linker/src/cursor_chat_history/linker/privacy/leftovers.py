"""What was forgotten or redacted may linger elsewhere. The store notes it until it has been cleared."""

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.privacy.echoes import Echoes
from cursor_chat_history.store import Store
from cursor_chat_history.store.exclusions import leftovers
from cursor_chat_history.store.forgetting import clear_leftovers, filter_outputs
from cursor_chat_history.store.upkeep import remove_scratch_folders


def finish_removals(store: Store, copies: Copies) -> None:
    """Clear other conversations' echoes, our other files and the store's free pages."""
    if not leftovers(store):
        return
    echoes = Echoes(store, copies)
    if echoes.forgotten:
        filter_outputs(store, echoes.without_forgotten)
    conversation_ids = leftovers(store)
    copies.remove_copies_of(conversation_ids)
    remove_scratch_folders(store.path, "importing")
    remove_scratch_folders(store.path, "reviewing")
    clear_leftovers(store, conversation_ids)
