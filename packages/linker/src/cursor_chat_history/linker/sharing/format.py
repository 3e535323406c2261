"""A note: what one writer says of one commit. docs/sharing.md describes it for other programs."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from cursor_chat_history.linker.disclosure.rule import MOST_QUOTES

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
