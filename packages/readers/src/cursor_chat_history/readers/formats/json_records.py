"""JSON and JSON Lines, parsed once into typed values.

Broken text in JSON is repaired here and nowhere else: no string that comes out holds a lone surrogate.

The `fit` functions fill a struct so that a null or a surprise costs one field and not the record. msgspec
refuses a whole record for one bad field. Here that field is left empty instead, so every field of such a
struct must have a default.

The `at` functions look into JSON that has no fixed shape, such as a tool's arguments. None of them raises.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Protocol, TypeAlias, TypeVar, cast, get_args, get_origin

import msgspec

from cursor_chat_history.readers.formats.files import Report, UnreadableSourceError
from cursor_chat_history.store.redaction.private_tags import TAG_ENDINGS, has_private_passage

T = TypeVar("T")
Shape = TypeVar("Shape", bound=msgspec.Struct)

Json: TypeAlias = bytes | str | msgspec.Raw
Fields: TypeAlias = Mapping[str, object]
Flag: TypeAlias = object
"""Any value, of which only its truth matters."""
Time: TypeAlias = object
"""An ISO string or epoch milliseconds, for `instant`."""
Uri: TypeAlias = object
"""A string or an object, for `uri_path`."""
Content: TypeAlias = object
"""A string or a list of parts, for `text_of`."""

MAX_RECORD_BYTES = 64 * 2**20
MAX_DOCUMENT_BYTES = 128 * 2**20
BUFFER_BYTES = 2**18

_TOO_LARGE = f"record larger than {MAX_RECORD_BYTES >> 20} MiB"
# The first group is what must stay: an escaped backslash, or both halves of a surrogate pair.
_SURROGATE_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)

ANY_JSON = msgspec.json.Decoder(object)
ANY_OBJECT = msgspec.json.Decoder(dict[str, object])
NO_JSON = msgspec.Raw()

_IGNORED_REPORT = Report()
_UNDECODED_TYPES = (str, bytes, msgspec.Raw)

_EARLIEST_TIME = datetime(2000, 1, 1, tzinfo=UTC)
_LATEST_TIME = datetime(2200, 1, 1, tzinfo=UTC)


class LineSource(Protocol):
    """A binary stream that can be read by the line."""

    def readline(self, limit: int, /) -> bytes: ...


def parse(data: Json, decoder: msgspec.json.Decoder[T]) -> T:
    """Decode one value. Raises `msgspec.DecodeError` for anything that is not JSON of the decoder's shape."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            return decoder.decode(_repaired(data))
    except RecursionError:
        raise msgspec.DecodeError("JSON is nested too deeply") from None


def _repaired(data: Json) -> bytes:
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


def fit(value: object, shape: type[T]) -> T:
    """Convert a decoded value. Any part that does not fit becomes None, or its type's empty value."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return cast(T, _fit_part_by_part(value, shape))


def fit_each(values: object, shape: type[Shape]) -> list[Shape]:
    """Make a struct of each item of a list. Anything but a list has no items."""
    return [fit(value, shape) for value in list_at(values)]


def fit_or_skip(data: Json, shape: type[Shape], report: Report) -> Shape | None:
    """Decode a record. One that is not a JSON object is counted in the report, and gives None."""
    # Decoding straight into the struct never builds the fields that we do not use.
    record: Shape | None = parse_or_skip(data, _struct_decoder(shape), _IGNORED_REPORT)
    if record is not None:
        return record
    fields = parse_or_skip(data, ANY_OBJECT, report)
    if fields is None:
        return None
    return fit(fields, shape)


def fit_json(data: Json | None, shape: type[Shape]) -> Shape:
    """Decode a record that we can do without. A missing or broken one gives an empty struct."""
    if not data:
        return shape()
    return fit_or_skip(data, shape, _IGNORED_REPORT) or shape()


def _fit_part_by_part(value: object, shape: Any) -> object:
    container = get_origin(shape)
    members = get_args(shape)
    if container is UnionType:
        return None if NoneType in members else members[0]()
    if container in (list, Sequence):
        return [fit(item, members[0]) for item in list_at(value)]
    if container is dict and isinstance(value, dict):
        return {key: fit(item, members[1]) for key, item in value.items()}
    if container is None and issubclass(shape, msgspec.Struct) and isinstance(value, dict):
        given = [field for field in _struct_fields(shape) if field.encode_name in value]
        return shape(**{field.name: fit(value[field.encode_name], field.type) for field in given})
    return shape()


@cache
def _struct_fields(shape: type[msgspec.Struct]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(shape)


@cache
def _struct_decoder(shape: type[Shape]) -> msgspec.json.Decoder[Shape]:
    return msgspec.json.Decoder(shape)


def at(value: object, *keys: str) -> object:
    """What is found by following `keys` through nested objects, or None."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: object, *keys: str) -> str:
    """The string at `keys`, or an empty one."""
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def list_at(value: object, *keys: str) -> list[object]:
    """The list at `keys`, or an empty one."""
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def fields_at(value: object, *keys: str) -> Fields:
    """The object at `keys`, whether it is given as one or as JSON inside a string, or an empty one."""
    found = at(value, *keys) if keys else value
    if isinstance(found, _UNDECODED_TYPES):
        found = decoded(found)
    return found if isinstance(found, dict) else {}


def decoded(data: Json) -> object:
    """The value that `data` spells, or None if it is not JSON."""
    if not data:
        return None
    try:
        return parse(data, ANY_JSON)
    except msgspec.DecodeError:
        return None


def text_of(content: object) -> str:
    """A message's content, whether it is a string or a list of parts with `text`."""
    if isinstance(content, str):
        return content
    parts = (text_at(part) or text_at(part, "text") for part in list_at(content))
    return "\n".join(filter(None, parts))


def shows_private_passage(data: msgspec.Raw) -> bool:
    """Whether some string in undecoded JSON has a private passage. Large results are not worth decoding."""
    content = bytes(data)
    if b">" not in content or not any(ending.encode() in content for ending in TAG_ENDINGS):
        return False
    return has_private_passage(re.sub(r"\\+[rn]", "\n", content.decode(errors="replace")))


def instant(value: object) -> datetime | None:
    """Read a time as agents write it: an ISO string or epoch milliseconds.

    Anything else, such as 0 or a process's uptime, gives None.
    """
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
        elif isinstance(value, int | float):
            time = datetime.fromtimestamp(value / 1000, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    if time.tzinfo is None:
        time = time.replace(tzinfo=UTC)
    return time if _EARLIEST_TIME <= time < _LATEST_TIME else None
