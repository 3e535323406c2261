"""Copying notes into the store, and remembering what the user would not share."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlmodel import col, delete

from cursor_chat_history.store.answers.links import Reason
from cursor_chat_history.store.changes.log import SHARED, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables.sharing import (
    OwnIdentity,
    SharedNote,
    SharedPart,
    SharedQuote,
    Withheld,
)
from cursor_chat_history.store.database.writing import Values, Writing, among, write
from cursor_chat_history.store.exclusions.standing import forgotten_ids
from cursor_chat_history.store.sharing.withheld import SharingChoice, standing_choices, write_copy
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import extra_terms
from cursor_chat_history.store.times.instants import now_ms


class NewPart(NamedTuple):
    conversation_id: str
    agent: str
    path: str
    time: int
    checksums: Sequence[str]
    is_moved: bool
    quotes: Sequence[Reason]


class NewNote(NamedTuple):
    commit_hash: str
    blob: str
    parts: Sequence[NewPart] = ()
    problem: str | None = None


def save_notes(
    store: Database, repository_key: int, ref: str, shared_by: str, notes: Sequence[NewNote]
) -> None:
    """Put these in the place of the ref's notes on the same commits. What the user forgot stays out."""
    forgotten = set(forgotten_ids(store))
    texts = {quote.text for note in notes for part in note.parts for quote in part.quotes}
    redacted = {text: redact(text) for text in texts}
    with write(store) as writing:
        _remove(writing, repository_key, ref, [note.commit_hash for note in notes])
        quotes: list[Values] = []
        for note in notes:
            note_key = writing.add(
                SharedNote,
                repository_key=repository_key,
                ref=ref,
                commit_hash=note.commit_hash,
                blob=note.blob,
                shared_by=shared_by,
                problem=note.problem,
            )
            for part in note.parts:
                if part.conversation_id not in forgotten:
                    part_key = _add_part(writing, note_key, part)
                    quotes += [_quote_row(part_key, quote, redacted[quote.text]) for quote in part.quotes]
        writing.add_all(SharedQuote, quotes)
        log_changes(writing, [Change(SHARED, repository_key)])


def remove_notes(store: Database, repository_key: int, ref: str, commit_hashes: Collection[str]) -> None:
    if commit_hashes:
        with write(store) as writing:
            _remove(writing, repository_key, ref, commit_hashes)


def add_own_identity(store: Database, identity: str) -> None:
    with write(store) as writing:
        writing.add_all(OwnIdentity, [{"identity": identity}], "IGNORE")


def withhold(store: Database, names: Mapping[str, str | None]) -> None:
    """Keep these from being published. Each name is given with its conversation, if that is known."""
    _choose(store, names, is_withheld=True)


def stop_withholding(store: Database, names: Collection[str]) -> None:
    _choose(store, dict.fromkeys(names), is_withheld=False)


def merge_withheld(store: Database, choices: Iterable[SharingChoice]) -> bool:
    """Withhold what another store does, unless it was published here since. Returns whether any was new."""
    with write(store) as writing:
        standing = standing_choices(writing, store.path)
        new = [
            choice
            for choice in choices
            if choice.is_withheld
            and (choice.name not in standing or standing[choice.name].chosen_at < choice.chosen_at)
        ]
        _save_choices(writing, store, standing, new)
    return any(choice.name not in standing or not standing[choice.name].is_withheld for choice in new)


def _choose(store: Database, names: Mapping[str, str | None], *, is_withheld: bool) -> None:
    if not names:
        return
    with write(store) as writing:
        standing = standing_choices(writing, store.path)
        # The clock may have been put back, or another machine's may be ahead.
        time = max([now_ms(), *(choice.chosen_at + 1 for choice in standing.values())])
        new = [
            SharingChoice(name, conversation_id, is_withheld, time)
            for name, conversation_id in names.items()
            if is_withheld or name in standing
        ]
        _save_choices(writing, store, standing, new)


def _save_choices(
    writing: Writing, store: Database, standing: Mapping[str, SharingChoice], new: list[SharingChoice]
) -> None:
    if not new:
        return
    choices = list({**standing, **{choice.name: choice for choice in new}}.values())
    write_copy(store.path, choices)
    writing.add_all(Withheld, [choice._asdict() for choice in choices], "REPLACE")


def _remove(writing: Writing, repository_key: int, ref: str, commit_hashes: Collection[str]) -> None:
    notes = delete(SharedNote).filter_by(repository_key=repository_key, ref=ref)
    writing.run(notes.where(col(SharedNote.commit_hash).in_(among(commit_hashes))))


def _add_part(writing: Writing, note_key: int, part: NewPart) -> int:
    return writing.add(
        SharedPart,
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
