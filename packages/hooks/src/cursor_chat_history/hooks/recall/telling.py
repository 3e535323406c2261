"""From a read to the note that follows it, if there is to be one."""

import os

from cursor_chat_history.hooks.recall.ledger import Ledger
from cursor_chat_history.hooks.recall.note import choose, note_of
from cursor_chat_history.hooks.recall.places import place_of
from cursor_chat_history.hooks.recall.reads import conversation_of, folders_of, reads_in
from cursor_chat_history.store.recall_lookup import recalled_for


def note_after_read(host: str, payload: dict[str, object]) -> str | None:
    """Of several files that one command printed, the first that has something to say gets the note."""
    reader = conversation_of(host, payload)
    if reader is None:
        return None
    ledger = Ledger(reader)
    for read in reads_in(host, payload):
        place = place_of(read.name) if os.path.isabs(read.name) and "\0" not in read.name else None
        if place is None or ledger.has_told_of(place.git_dir, place.path):
            continue
        if not any(map(place.is_project_of, folders_of(host, payload))):
            continue
        found = recalled_for(place.git_dir, place.path, place.location, read.lines, reader, read.shown)
        name = os.path.basename(place.path)
        quotes = choose([quote for quote in found if not ledger.has_quoted(quote.text)], name, ledger.room)
        note = note_of(quotes, name)
        if quotes and ledger.claim(
            place.git_dir, place.path, [quote.text for quote in quotes], len(note.encode())
        ):
            return note
    return None


def note_for_anyone(file: str, lines: range) -> str | None:
    """Give what a new conversation would be told. Nothing is noted as said."""
    place = place_of(file)
    if place is None:
        return None
    name = os.path.basename(place.path)
    quotes = choose(recalled_for(place.git_dir, place.path, place.location, lines, reader=""), name)
    return note_of(quotes, name) if quotes else None
