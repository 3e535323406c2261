"""Copying fetched notes into the store. They are other people's input, and may be anything."""

from collections.abc import Collection, Mapping
from itertools import islice

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import Blob, NotesRef, read_tree
from cursor_chat_history.linker.sharing.notes import Note, NoteRecord, quotes_in, read_notes
from cursor_chat_history.linker.teammates import stored_blobs
from cursor_chat_history.store import Store
from cursor_chat_history.store.change_log import SHARED, Change
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.read.exclusions import forgotten_ids
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.words import extra_terms, printable, shortened
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_NOTES_AT_ONCE = 1000
_LONGEST_WRITER_NAME = 60


def load_notes(store: Store, git: Git, repository_key: int, prefix: str, refs: list[NotesRef]) -> int:
    """Make the stored notes under a prefix the same as those of these refs. Returns how many changed."""
    stored = {
        ref: blobs for ref, blobs in stored_blobs(store, repository_key).items() if ref.startswith(prefix)
    }
    changes = 0
    for ref in refs:
        notes = read_tree(git, ref.tip).notes
        known = stored.get(ref.name, {})
        changed = {commit: blob for commit, blob in notes.items() if known.pop(commit, None) != blob.hash}
        writer = shortened(printable(ref.writer), _LONGEST_WRITER_NAME) or "Somebody"
        parsed = read_notes(git, changed)
        while batch := dict(islice(parsed, _NOTES_AT_ONCE)):
            _save_notes(store, repository_key, ref.name, writer, batch, changed)
        changes += len(changed)
    for name, withdrawn in stored.items():
        if withdrawn:
            with write(store) as transaction:
                _delete_note_rows(transaction, repository_key, name, withdrawn)
        changes += len(withdrawn)
    return changes


def _save_notes(
    store: Database,
    repository_key: int,
    ref: str,
    shared_by: str,
    notes: Mapping[str, Note | str],
    blobs: Mapping[str, Blob],
) -> None:
    """Replace the ref's stored notes on these commits. What the user forgot stays out.

    In place of a note that cannot be used, `notes` has the cause.
    """
    forgotten = set(forgotten_ids(store))
    records = {
        commit_hash: [record for record in note.conversations if record.id not in forgotten]
        for commit_hash, note in notes.items()
        if isinstance(note, Note)
    }
    texts = {quote.text for _, _, quote in quotes_in(records)}
    # On one line, a quote cannot pass for a part of our own answer.
    safe_texts = {text: redact(" ".join(printable(text).split())) for text in texts}
    with write(store) as transaction:
        _delete_note_rows(transaction, repository_key, ref, notes)
        for commit_hash, note in notes.items():
            note_key = transaction.add(
                "shared_notes",
                repository_key=repository_key,
                ref=ref,
                commit_hash=commit_hash,
                blob=blobs[commit_hash].hash,
                shared_by=shared_by,
                problem=note if isinstance(note, str) else None,
            )
            for record in records.get(commit_hash, ()):
                _add_record(transaction, note_key, record, safe_texts)
        log_changes(transaction, [Change(SHARED, repository_key)])


def _add_record(
    transaction: WriteTransaction, note_key: int, record: NoteRecord, safe_texts: Mapping[str, str]
) -> None:
    for part in record.parts:
        part_key = transaction.add(
            "shared_parts",
            note_key=note_key,
            conversation_id=record.id,
            agent=record.agent,
            path=part.path,
            time=to_ms(part.time),
            checksums=part.lines.split(),
            is_moved=part.moved,
        )
        for index in part.quotes:
            quote = record.quotes[index]
            text = safe_texts[quote.text]
            transaction.add(
                "shared_quotes",
                part_key=part_key,
                speaker=quote.speaker,
                message_number=quote.message,
                text=text,
                extra_terms=extra_terms(text),
            )


def _delete_note_rows(
    transaction: WriteTransaction, repository_key: int, ref: str, commit_hashes: Collection[str]
) -> None:
    transaction.run(
        """DELETE FROM shared_notes
        WHERE repository_key = :repository AND ref = :ref AND commit_hash IN :hashes""",
        repository=repository_key,
        ref=ref,
        hashes=list(commit_hashes),
    )
