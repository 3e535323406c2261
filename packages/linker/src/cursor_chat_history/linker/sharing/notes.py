"""A note: what one writer says of one commit. docs/sharing.md describes it for other programs."""

# MERGED linker.sharing.format: A note: what one writer says of one commit. docs/sharing.md describes it for other programs.
# MERGED linker.sharing.records: Naming the commits, conversations and quotes in some notes, and taking them out.
# MERGED linker.sharing.loading: From the notes that were fetched into the store. They are other people's input, and may be anything.
# MERGED store.sharing.recording (part): Copying notes into the store, and remembering what the user would not share.

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta, Struct
from sqlmodel import col, delete

from cursor_chat_history.linker.disclosure.rule import MOST_QUOTES
from cursor_chat_history.linker.disclosure.withheld import Withheld, label_of, names_of_quote
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import Blob, NotesRef, read_blobs, read_tree
from cursor_chat_history.linker.teammates import stored_blobs
from cursor_chat_history.store import AmbiguousError, NotFoundError, Reason, Store, schema
from cursor_chat_history.store.change_log import SHARED, Change
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.read.exclusions import forgotten_ids
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import Database
from cursor_chat_history.store.words import extra_terms, printable, shortened
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.transaction import Values, WriteTransaction, among, write

VERSION = 1
LARGEST_NOTE = 2**20
NAME_PATTERN = r"\A[A-Za-z0-9][\w.:-]{0,199}\Z"

_Name = Annotated[str, Meta(pattern=NAME_PATTERN)]

_SHORTEST_NAME = 4

_NOTES_AT_ONCE = 1000
_LONGEST_NAME = 60


class UnusableNoteError(Exception):
    """Its message is the cause, in a word or two."""


class Quote(Struct, frozen=True):
    speaker: Literal["user", "assistant", "plan", "thinking"]
    message: Annotated[int, Meta(ge=1, lt=2**24)]
    text: Annotated[str, Meta(min_length=1, max_length=500)]


class Part(Struct, frozen=True, omit_defaults=True):
    """Lines of one file that have the same reasons."""

    path: Annotated[str, Meta(min_length=1, max_length=4096)]
    time: Annotated[datetime, Meta(tz=True)]
    lines: Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{6}(?: [0-9a-f]{6})*)?\Z")]
    quotes: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1, max_length=MOST_QUOTES)]
    """Places in its conversation's quotes, best first."""
    moved: bool = False
    """The lines were there before, and it moved or indented them."""

    def __post_init__(self) -> None:
        if not 1970 < self.time.year < 2200:
            raise ValueError("no clock shows that time")


class Record(Struct, frozen=True):
    """What one conversation did for the commit."""

    id: _Name
    agent: _Name
    quotes: list[Quote]
    parts: list[Part]

    def __post_init__(self) -> None:
        if any(index >= len(self.quotes) for part in self.parts for index in part.quotes):
            raise ValueError("a part names a quote that is not there")

    def keeping(self, is_kept: Callable[[Quote], bool]) -> "Record | None":
        """Keep each part's best quotes among those that pass. A part that is left with none goes."""
        passed = [is_kept(quote) for quote in self.quotes]
        places: dict[Quote, int] = {}
        parts = []
        for part in self.parts:
            best = [self.quotes[index] for index in part.quotes if passed[index]][:MOST_QUOTES]
            if best:
                own = [places.setdefault(quote, len(places)) for quote in best]
                parts.append(msgspec.structs.replace(part, quotes=own))
        return Record(self.id, self.agent, list(places), parts) if parts else None


class Note(Struct, frozen=True):
    version: int
    conversations: list[Record]

    def encoded(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class _Versioned(Struct):
    version: Annotated[int, Meta(ge=1)]


def decode_note(content: bytes) -> Note:
    try:
        if msgspec.json.decode(content, type=_Versioned).version > VERSION:
            raise UnusableNoteError("newer")
        return msgspec.json.decode(content, type=Note)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnusableNoteError("damaged") from error


Records: TypeAlias = Mapping[str, Sequence[Record]]
"""By commit."""


def quotes_in(records: Records) -> Iterator[tuple[str, Record, Quote]]:
    """Give each quote with its commit and its record. A record's come in the order that they were said."""
    for commit_hash, own in records.items():
        for record in own:
            for quote in sorted(record.quotes, key=lambda quote: quote.message):
                yield commit_hash, record, quote


def names_in(records: Records) -> set[str]:
    """Name everything that can be dropped: commits, conversations and quotes."""
    return {
        name
        for commit_hash, record, quote in quotes_in(records)
        for name in (commit_hash, record.id, label_of(record.id, quote.text))
    }


def labels_in(records: Records) -> set[str]:
    return {label_of(record.id, quote.text) for _, record, quote in quotes_in(records)}


def joined(several: Iterable[Records]) -> dict[str, list[Record]]:
    all_records: dict[str, list[Record]] = {}
    for records in several:
        for commit_hash, own in records.items():
            all_records.setdefault(commit_hash, []).extend(own)
    return all_records


def name_meant(given: str, names: Collection[str]) -> str:
    """Give the whole name that begins so. A conversation's id need not have its agent's prefix."""
    opening = given.rpartition(":")[2]
    if len(opening) < _SHORTEST_NAME and all(name.rpartition(":")[2] != opening for name in names):
        raise NotFoundError(f"{given!r} is no quote, conversation or commit. Give at least four characters.")
    meant = sorted(
        name for name in names if f":{given}" in f":{name}" and name.rpartition(":")[2].startswith(opening)
    )
    if given in meant:
        return given
    if not meant:
        raise NotFoundError(f"{given[:80]!r} is no quote, conversation or commit among these reasons.")
    if len(meant) > 1:
        raise AmbiguousError(f"{given!r} is ambiguous: it fits {', '.join(meant[:4])}. Give more of it.")
    return meant[0]


def names_to_withhold(records: Records, chosen: Collection[str]) -> dict[str, str | None]:
    """Give the chosen names, and those of every sentence under them, each with its conversation."""
    names: dict[str, str | None] = dict.fromkeys(chosen)
    for commit_hash, record, quote in quotes_in(records):
        for name in (commit_hash, record.id, label_of(record.id, quote.text)):
            if name in chosen:
                names |= dict.fromkeys([name, *names_of_quote(record.id, quote.text)], record.id)
    return names


def keeping(records: Records, is_kept: Callable[[str, Record, Quote], bool]) -> dict[str, list[Record]]:
    """Keep the quotes that pass, each asked about with its commit and its record."""
    kept = {}
    for commit_hash, own in records.items():
        left = list(filter(None, (record.keeping(partial(is_kept, commit_hash, record)) for record in own)))
        if left:
            kept[commit_hash] = left
    return kept


def is_withheld(withheld: Withheld, commit_hash: str, record: Record, quote: Quote) -> bool:
    return commit_hash in withheld or record.id in withheld or withheld.has_quote(record.id, quote.text)


def without(records: Records, withheld: Withheld) -> dict[str, list[Record]]:
    return keeping(records, lambda *quoted: not is_withheld(withheld, *quoted))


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


def save_notes(
    store: Database, repository_key: int, ref: str, shared_by: str, notes: Sequence[NewNote]
) -> None:
    """Put these in the place of the ref's notes on the same commits. What the user forgot stays out."""
    forgotten = set(forgotten_ids(store))
    texts = {quote.text for note in notes for part in note.parts for quote in part.quotes}
    redacted = {text: redact(text) for text in texts}
    with write(store) as transaction:
        _remove(transaction, repository_key, ref, [note.commit_hash for note in notes])
        quotes: list[Values] = []
        for note in notes:
            note_key = transaction.add(
                schema.SharedNote,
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
        transaction.add_all(schema.SharedQuote, quotes)
        log_changes(transaction, [Change(SHARED, repository_key)])


def remove_notes(store: Database, repository_key: int, ref: str, commit_hashes: Collection[str]) -> None:
    if commit_hashes:
        with write(store) as transaction:
            _remove(transaction, repository_key, ref, commit_hashes)


def _remove(
    transaction: WriteTransaction, repository_key: int, ref: str, commit_hashes: Collection[str]
) -> None:
    notes = delete(schema.SharedNote).filter_by(repository_key=repository_key, ref=ref)
    transaction.run(notes.where(col(schema.SharedNote.commit_hash).in_(among(commit_hashes))))


def _add_part(transaction: WriteTransaction, note_key: int, part: NewPart) -> int:
    return transaction.add(
        schema.SharedPart,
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
