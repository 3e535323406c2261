"""The format of a note, which is what one writer says of one commit.

Here too are the ways to name the commits, conversations and quotes in some notes, and to take them out.
docs/sharing.md describes the format for other programs.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from cursor_chat_history.linker.disclosure.rule import MOST_QUOTES
from cursor_chat_history.linker.disclosure.withheld import WithheldNames, label_of, names_of_quote
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.notes import Blob, read_blobs
from cursor_chat_history.store import AmbiguousError, NotFoundError

VERSION = 1
LARGEST_NOTE = 2**20
NAME_PATTERN = r"\A[A-Za-z0-9][\w.:-]{0,199}\Z"

_Name = Annotated[str, Meta(pattern=NAME_PATTERN)]

_SHORTEST_PREFIX = 4


class NoteQuote(Struct, frozen=True):
    """A passage of a conversation, with its speaker and its message's number."""

    speaker: Literal["user", "assistant", "plan", "thinking"]
    message: Annotated[int, Meta(ge=1, lt=2**24)]
    text: Annotated[str, Meta(min_length=1, max_length=500)]


class NotePart(Struct, frozen=True, omit_defaults=True):
    """Lines of one file that have the same reasons."""

    path: Annotated[str, Meta(min_length=1, max_length=4096)]
    time: Annotated[datetime, Meta(tz=True)]
    lines: Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{6}(?: [0-9a-f]{6})*)?\Z")]
    """The lines' checksums, with spaces between them."""
    quotes: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1, max_length=MOST_QUOTES)]
    """Indexes into its record's quotes, best first."""
    moved: bool = False
    """The lines were there before, and it moved or indented them."""

    def __post_init__(self) -> None:
        if not 1970 < self.time.year < 2200:
            raise ValueError("no clock shows that time")


class NoteRecord(Struct, frozen=True):
    """What one conversation did for the commit."""

    id: _Name
    agent: _Name
    quotes: list[NoteQuote]
    parts: list[NotePart]

    def __post_init__(self) -> None:
        if any(index >= len(self.quotes) for part in self.parts for index in part.quotes):
            raise ValueError("a part names a quote that is not there")

    def filter_quotes(self, is_kept: Callable[[NoteQuote], bool]) -> "NoteRecord | None":
        """Keep each part's best quotes among those that pass. A part that is left with none goes."""
        passed = [is_kept(quote) for quote in self.quotes]
        indexes: dict[NoteQuote, int] = {}
        parts = []
        for part in self.parts:
            best = [self.quotes[index] for index in part.quotes if passed[index]][:MOST_QUOTES]
            if best:
                renumbered = [indexes.setdefault(quote, len(indexes)) for quote in best]
                parts.append(msgspec.structs.replace(part, quotes=renumbered))
        return NoteRecord(self.id, self.agent, list(indexes), parts) if parts else None


class Note(Struct, frozen=True):
    """One writer's records for one commit."""

    version: int
    conversations: list[NoteRecord]

    def encoded(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


RecordsByCommit: TypeAlias = Mapping[str, Sequence[NoteRecord]]


class _Versioned(Struct):
    """The one field that a note of any version has."""

    version: Annotated[int, Meta(ge=1)]


def read_notes(git: Git, blobs: Mapping[str, Blob]) -> Iterator[tuple[str, Note | str]]:
    """Give each commit with its note, or with why that cannot be used."""
    readable = {commit: blob for commit, blob in blobs.items() if blob.size <= LARGEST_NOTE}
    yield from ((commit, "oversized") for commit in blobs.keys() - readable.keys())
    for commit, content in zip(readable, read_blobs(git, list(readable.values())), strict=True):
        yield commit, _decode_note(content)


def _decode_note(content: bytes) -> Note | str:
    try:
        if msgspec.json.decode(content, type=_Versioned).version > VERSION:
            return "newer"
        return msgspec.json.decode(content, type=Note)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return "damaged"


def quotes_in(records: RecordsByCommit) -> Iterator[tuple[str, NoteRecord, NoteQuote]]:
    """Give each quote with its commit and its record. A record's come in the order that they were said."""
    for commit_hash, own in records.items():
        for record in own:
            for quote in sorted(record.quotes, key=lambda quote: quote.message):
                yield commit_hash, record, quote


def names_in(records: RecordsByCommit) -> set[str]:
    """Name everything that can be dropped: commits, conversations and quotes."""
    return {
        name
        for commit_hash, record, quote in quotes_in(records)
        for name in (commit_hash, record.id, label_of(record.id, quote.text))
    }


def resolve_name(given: str, names: Collection[str]) -> str:
    """Give the whole name that begins so. A conversation's id need not have its agent's prefix."""
    opening = given.rpartition(":")[2]
    if len(opening) < _SHORTEST_PREFIX and all(name.rpartition(":")[2] != opening for name in names):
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


def names_to_withhold(records: RecordsByCommit, chosen: Collection[str]) -> dict[str, str | None]:
    """Give the chosen names, and those of every sentence under them, each with its conversation."""
    names: dict[str, str | None] = dict.fromkeys(chosen)
    for commit_hash, record, quote in quotes_in(records):
        for name in (commit_hash, record.id, label_of(record.id, quote.text)):
            if name in chosen:
                names |= dict.fromkeys([name, *names_of_quote(record.id, quote.text)], record.id)
    return names


def join_records(several: Iterable[RecordsByCommit]) -> dict[str, list[NoteRecord]]:
    """Gather the records of several refs, by commit."""
    all_records: dict[str, list[NoteRecord]] = {}
    for records in several:
        for commit_hash, own in records.items():
            all_records.setdefault(commit_hash, []).extend(own)
    return all_records


def filter_quotes(
    records: RecordsByCommit, is_kept: Callable[[str, NoteRecord, NoteQuote], bool]
) -> dict[str, list[NoteRecord]]:
    """Keep the quotes that pass, each asked about with its commit and its record."""
    kept = {}
    for commit_hash, own in records.items():
        filtered = (record.filter_quotes(partial(is_kept, commit_hash, record)) for record in own)
        left = list(filter(None, filtered))
        if left:
            kept[commit_hash] = left
    return kept


def is_withheld(withheld: WithheldNames, commit_hash: str, record: NoteRecord, quote: NoteQuote) -> bool:
    """Tell whether a quote is withheld, by itself or with its commit or its conversation."""
    return commit_hash in withheld or record.id in withheld or withheld.has_quote(record.id, quote.text)


def without_withheld(records: RecordsByCommit, withheld: WithheldNames) -> dict[str, list[NoteRecord]]:
    return filter_quotes(records, lambda *quoted: not is_withheld(withheld, *quoted))
