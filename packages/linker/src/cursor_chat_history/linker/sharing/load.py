"""Copying fetched notes into the store. They are other people's input, and may be anything."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import Blob, NotesRef, read_tree
from cursor_chat_history.linker.sharing.notes import Note, read_notes
from cursor_chat_history.linker.teammates import stored_blobs
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.change_log import SHARED, Change
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.read.exclusions import forgotten_ids
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.words import extra_terms, printable, shortened
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.transaction import Values, WriteTransaction, write

_NOTES_AT_ONCE = 1000
_LONGEST_WRITER_NAME = 60


class _IncomingPart(NamedTuple):
    """A part of a fetched note, as it will be stored."""

    conversation_id: str
    agent: str
    path: str
    time: int
    checksums: Sequence[str]
    is_moved: bool
    quotes: Sequence[Reason]


class _IncomingNote(NamedTuple):
    """A fetched note: its parts, or the `problem` that makes it unusable."""

    commit_hash: str
    blob: str
    parts: Sequence[_IncomingPart] = ()
    problem: str | None = None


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
        parsed = _incoming_notes(git, changed)
        while batch := list(islice(parsed, _NOTES_AT_ONCE)):
            _save_notes(store, repository_key, ref.name, writer, batch)
        changes += len(changed)
    for name, withdrawn in stored.items():
        _remove_notes(store, repository_key, name, list(withdrawn))
        changes += len(withdrawn)
    return changes


def _incoming_notes(git: Git, blobs: Mapping[str, Blob]) -> Iterator[_IncomingNote]:
    for commit, note in read_notes(git, blobs):
        if isinstance(note, str):
            yield _IncomingNote(commit, blobs[commit].hash, problem=note)
        else:
            yield _IncomingNote(commit, blobs[commit].hash, list(_incoming_parts(note)))


def _incoming_parts(note: Note) -> Iterator[_IncomingPart]:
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
            yield _IncomingPart(
                record.id, record.agent, part.path, to_ms(part.time), part.lines.split(), part.moved, quotes
            )


def _save_notes(
    store: Database, repository_key: int, ref: str, shared_by: str, notes: Sequence[_IncomingNote]
) -> None:
    """Replace the ref's stored notes on these commits. What the user forgot stays out."""
    forgotten = set(forgotten_ids(store))
    texts = {quote.text for note in notes for part in note.parts for quote in part.quotes}
    redacted = {text: redact(text) for text in texts}
    with write(store) as transaction:
        _delete_note_rows(transaction, repository_key, ref, [note.commit_hash for note in notes])
        quotes: list[Values] = []
        for note in notes:
            note_key = transaction.add(
                "shared_notes",
                repository_key=repository_key,
                ref=ref,
                commit_hash=note.commit_hash,
                blob=note.blob,
                shared_by=shared_by,
                problem=note.problem,
            )
            for part in note.parts:
                if part.conversation_id not in forgotten:
                    part_key = _add_part(transaction, note_key, part)
                    quotes += [_quote_row(part_key, quote, redacted[quote.text]) for quote in part.quotes]
        transaction.add_all("shared_quotes", quotes)
        log_changes(transaction, [Change(SHARED, repository_key)])


def _remove_notes(store: Database, repository_key: int, ref: str, commit_hashes: Collection[str]) -> None:
    if commit_hashes:
        with write(store) as transaction:
            _delete_note_rows(transaction, repository_key, ref, commit_hashes)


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


def _add_part(transaction: WriteTransaction, note_key: int, part: _IncomingPart) -> int:
    return transaction.add(
        "shared_parts",
        note_key=note_key,
        conversation_id=part.conversation_id,
        agent=part.agent,
        path=part.path,
        time=part.time,
        checksums=list(part.checksums),
        is_moved=part.is_moved,
    )


def _quote_row(part_key: int, quote: Reason, text: str) -> Values:
    return {
        "part_key": part_key,
        "speaker": quote.speaker,
        "message_number": quote.message_number,
        "text": text,
        "extra_terms": extra_terms(text),
    }
