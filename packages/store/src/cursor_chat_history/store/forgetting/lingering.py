"""Where removed words can linger: in other conversations' output, in a backup and in free pages."""

from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.conversations.recording.preparing import OutputFilter
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import conversation_of
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.database.tables.conversations import Message
from cursor_chat_history.store.database.writing import write
from cursor_chat_history.store.exclusions.free_pages import clear_free_pages, mark_cleared, note_leftovers
from cursor_chat_history.store.exclusions.list_file import entries_in_store
from cursor_chat_history.store.upkeep import typescript_store


class _Call(NamedTuple):
    id: int
    text: str
    output: str


def filter_outputs(store: Database, output_filter: OutputFilter) -> None:
    """Pass every stored output through the filter. The conversations that it changes get leftovers."""
    changed = {}
    with read(store) as reading:
        for call in reading.each(_Call, "SELECT id, text, output FROM messages WHERE output NOT NULL"):
            kept = output_filter(call.text, call.output)
            if kept != call.output:
                changed[call.id] = {"output": kept}
    with write(store) as writing:
        writing.change_all(Message, changed)
        query = "SELECT conversation_id FROM conversations WHERE key IN :keys"
        note_leftovers(writing, writing.column(str, query, keys=set(map(conversation_of, changed))))


def clear_leftovers(store: Database, conversation_ids: Collection[str]) -> None:
    """Clear the store's own files. The caller has seen to its copies of these conversations."""
    with read(store) as reading:
        kept_out = [entry.name for entry in entries_in_store(reading)]
    typescript_store.forget_in_copy(store.path, kept_out)
    clear_free_pages(store)
    mark_cleared(store, conversation_ids)
