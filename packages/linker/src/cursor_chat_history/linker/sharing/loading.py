"""From the notes that were fetched into the store. They are other people's input, and may be anything."""

from collections.abc import Iterator, Mapping
from itertools import islice

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import Blob, NotesRef, read_blobs, read_tree
from cursor_chat_history.linker.sharing.format import LARGEST_NOTE, Note, UnusableNoteError, decode_note
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.sharing import NewNote, NewPart, remove_notes, save_notes, stored_blobs
from cursor_chat_history.store.text import printable, shortened
from cursor_chat_history.store.times import to_ms

_NOTES_AT_ONCE = 1000
_LONGEST_NAME = 60


def load_notes(store: Store, git: Git, repository_key: int, prefix: str, refs: list[NotesRef]) -> int:
    """Make the store's notes from the refs under a prefix the same as those. Returns how many changed."""
    stored = {
        ref: blobs for ref, blobs in stored_blobs(store, repository_key).items() if ref.startswith(prefix)
    }
    changes = 0
    for ref in refs:
        notes = read_tree(git, ref.tip).notes
        known = stored.get(ref.name, {})
        changed = {commit: blob for commit, blob in notes.items() if known.pop(commit, None) != blob.hash}
        writer = shortened(printable(ref.writer), _LONGEST_NAME) or "Somebody"
        parsed = _parsed(git, changed)
        while batch := list(islice(parsed, _NOTES_AT_ONCE)):
            save_notes(store, repository_key, ref.name, writer, batch)
        changes += len(changed)
    for name, withdrawn in stored.items():
        remove_notes(store, repository_key, name, list(withdrawn))
        changes += len(withdrawn)
    return changes


def read_notes(git: Git, blobs: Mapping[str, Blob]) -> Iterator[tuple[str, Note | str]]:
    """Give each commit with its note, or with why that cannot be used."""
    readable = {commit: blob for commit, blob in blobs.items() if blob.size <= LARGEST_NOTE}
    yield from ((commit, "oversized") for commit in blobs.keys() - readable.keys())
    for commit, content in zip(readable, read_blobs(git, list(readable.values())), strict=True):
        try:
            yield commit, decode_note(content)
        except UnusableNoteError as error:
            yield commit, str(error)


def _parsed(git: Git, blobs: Mapping[str, Blob]) -> Iterator[NewNote]:
    for commit, note in read_notes(git, blobs):
        if isinstance(note, str):
            yield NewNote(commit, blobs[commit].hash, problem=note)
        else:
            yield NewNote(commit, blobs[commit].hash, list(_parts(note)))


def _parts(note: Note) -> Iterator[NewPart]:
    for record in note.conversations:
        # On one line, a quote cannot pass for a part of our own answer.
        reasons = [
            Reason(
                text=" ".join(printable(quote.text).split()),
                speaker=quote.speaker,
                message_number=quote.message,
            )
            for quote in record.quotes
        ]
        for part in record.parts:
            quotes = [reasons[index] for index in part.quotes]
            yield NewPart(
                record.id, record.agent, part.path, to_ms(part.time), part.lines.split(), part.moved, quotes
            )
