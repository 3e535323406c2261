"""A note: what one writer says of one commit. docs/sharing.md describes it for other programs."""

from collections.abc import Collection
from datetime import datetime
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

VERSION = 1
LARGEST_NOTE = 2**20
NAME_PATTERN = r"\A[A-Za-z0-9][\w.:-]{0,199}\Z"

_Name = Annotated[str, Meta(pattern=NAME_PATTERN)]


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
    quotes: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1, max_length=2)]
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

    def without(self, labels: Collection[str]) -> "Record | None":
        """Take out some quotes, and the parts that they leave with none."""
        kept = [quote for quote in self.quotes if label_of(self.id, quote) not in labels]
        places = {quote: index for index, quote in enumerate(kept)}
        parts = []
        for part in self.parts:
            quotes = [places[self.quotes[index]] for index in part.quotes if self.quotes[index] in places]
            if quotes:
                parts.append(msgspec.structs.replace(part, quotes=quotes))
        return Record(self.id, self.agent, kept, parts) if parts else None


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


def label_of(conversation_id: str, quote: Quote) -> str:
    """Name a quote, for the user to drop it by. It has the same name in every preview."""
    return "q" + sha256(f"{conversation_id} {quote.text}".encode()).hexdigest()[:7]
