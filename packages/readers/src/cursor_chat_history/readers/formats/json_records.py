"""JSON and JSON Lines, parsed once into typed values.

This is the one place where broken text in JSON is mended: no string that comes out holds a lone surrogate.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Protocol, TypeAlias, TypeVar

import msgspec

from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError

T = TypeVar("T")
Json: TypeAlias = bytes | str | msgspec.Raw

MAX_RECORD_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 128 * 2**20
BUFFER_BYTES = 2**18

_TOO_LARGE = f"record larger than {MAX_RECORD_BYTES >> 20} MiB"
# The first group is what must stay: an escaped backslash, or both halves of a surrogate pair.
_SURROGATE_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


class LineSource(Protocol):
    def readline(self, limit: int, /) -> bytes: ...


def parse(data: Json, decoder: msgspec.json.Decoder[T]) -> T:
    """Decode one value. Raises `msgspec.DecodeError` for anything that is not JSON of the decoder's shape."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            return decoder.decode(_mended(data))
    except RecursionError:
        raise msgspec.DecodeError("JSON is nested too deeply") from None


def _mended(data: Json) -> bytes:
    """The same JSON without a byte order mark, bad UTF-8 or lone surrogates.

    Agents cut text in the middle of an emoji. JavaScript writes the half that is left, and JSON allows it.
    """
    if not isinstance(data, str):
        data = bytes(data).decode(errors="replace")
    text = _SURROGATE_ESCAPE.sub(lambda found: found[1] or "\ufffd", data.lstrip("\ufeff"))
    return text.encode(errors="replace")


def parse_or_skip(data: Json, decoder: msgspec.json.Decoder[T], report: Report) -> T | None:
    """Decode one record, or count it as skipped and give None."""
    if len(data) >= MAX_RECORD_BYTES:
        report.skip(_TOO_LARGE)
        return None
    try:
        return parse(data, decoder)
    except msgspec.ValidationError:
        report.skip("record of an unknown shape")
    except msgspec.DecodeError:
        report.skip("record that is not valid JSON")
    return None


def read_whole(path: str) -> bytes:
    """Read a file into memory, unless it is too large for that."""
    if os.path.getsize(path) > MAX_DOCUMENT_BYTES:
        raise UnreadableSourceError(f"larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
    with open(path, "rb") as file:
        return file.read()


def read_document(path: str, decoder: msgspec.json.Decoder[T]) -> T:
    """Decode a file that is one JSON value."""
    try:
        return parse(read_whole(path), decoder)
    except msgspec.DecodeError as error:
        raise UnreadableSourceError(str(error)) from error


def read_lines(path: str, decoder: msgspec.json.Decoder[T], report: Report) -> Iterator[T]:
    """Decode each record of a JSON Lines file."""
    with open(path, "rb", buffering=BUFFER_BYTES) as file:
        yield from parse_lines(file, decoder, report)


def parse_lines(stream: LineSource, decoder: msgspec.json.Decoder[T], report: Report) -> Iterator[T]:
    """Decode each record of a stream. Bad ones are counted, except a last line still being written."""
    while line := stream.readline(MAX_RECORD_BYTES):
        if _is_cut_off(line):
            _skip_rest_of_line(stream)
            report.skip(_TOO_LARGE)
            continue
        if _is_blank(line):
            continue
        is_whole = line.endswith(b"\n")
        record = parse_or_skip(line, decoder, report if is_whole else Report())
        if record is not None:
            yield record
        if not is_whole:
            return  # if the rest of the line came now, it would look like a line of its own


def _is_cut_off(line: bytes) -> bool:
    return len(line) == MAX_RECORD_BYTES and not line.endswith(b"\n")


def _is_blank(line: bytes) -> bool:
    # The first test spares nearly every line the copy that stripping makes.
    return not line.startswith(b"{") and not line.removeprefix(BOM_UTF8).strip()


def _skip_rest_of_line(stream: LineSource) -> None:
    while True:
        piece = stream.readline(BUFFER_BYTES)
        if not piece or piece.endswith(b"\n"):
            return
