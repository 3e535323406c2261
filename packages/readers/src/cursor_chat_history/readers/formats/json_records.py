"""JSON and JSON Lines, parsed once into typed values."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO, TypeAlias, TypeVar

import msgspec

from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError

T = TypeVar("T")
Json: TypeAlias = bytes | str | msgspec.Raw

MAX_RECORD_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 128 * 2**20

_TOO_LARGE = f"record larger than {MAX_RECORD_BYTES >> 20} MiB"
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def parse(data: Json, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises `msgspec.DecodeError` for anything that is not JSON of the decoder's shape."""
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
    # Agents cut text in the middle of an emoji. JavaScript writes the half that is left, and JSON allows it.
    text = data if isinstance(data, str) else bytes(data).decode(errors="replace")
    return _ESCAPE.sub(lambda found: found[1] or "\ufffd", text.lstrip("\ufeff")).encode(errors="replace")


def parse_or_skip(data: Json, decoder: msgspec.json.Decoder[T], report: Report) -> T | None:
    try:
        if len(data) >= MAX_RECORD_BYTES:
            report.skip(_TOO_LARGE)
        else:
            return parse(data, decoder)
    except msgspec.ValidationError:
        report.skip("record of an unknown shape")
    except msgspec.DecodeError:
        report.skip("record that is not valid JSON")
    return None


def read_whole(path: str) -> bytes:
    if os.path.getsize(path) > MAX_DOCUMENT_BYTES:
        raise UnreadableSourceError(f"larger than {MAX_DOCUMENT_BYTES >> 20} MiB")
    with open(path, "rb") as file:
        return file.read()


def read_document(path: str, decoder: msgspec.json.Decoder[T]) -> T:
    """A file that is one JSON value."""
    try:
        return parse(read_whole(path), decoder)
    except msgspec.DecodeError as error:
        raise UnreadableSourceError(str(error)) from error


def read_lines(path: str, decoder: msgspec.json.Decoder[T], report: Report) -> Iterator[T]:
    with open(path, "rb", buffering=2**18) as file:
        yield from parse_lines(file, decoder, report)


def parse_lines(stream: IO[bytes], decoder: msgspec.json.Decoder[T], report: Report) -> Iterator[T]:
    """Each record of a JSON Lines stream. Bad ones are counted, except a last line still being written."""
    while line := stream.readline(MAX_RECORD_BYTES):
        ended = line.endswith(b"\n")
        if not ended and len(line) == MAX_RECORD_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(2**20)
            report.skip(_TOO_LARGE)
        elif line[:1] == b"{" or line.removeprefix(BOM_UTF8).strip():
            record = parse_or_skip(line, decoder, report if ended else Report())
            if record is not None:
                yield record
