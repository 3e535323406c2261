"""Fitting JSON to a struct, so that a null or a surprise costs one field and not the record.

msgspec refuses a whole record for one bad field. Here that field is left empty instead, so every field of
such a struct must have a default.
"""

from collections.abc import Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeAlias, TypeVar, cast, get_args, get_origin

import msgspec

from cursor_chat_history.readers.formats.json_records import Json, parse_or_skip
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT, list_at
from cursor_chat_history.readers.formats.report import Report

Value = TypeVar("Value")
Shape = TypeVar("Shape", bound=msgspec.Struct)

Flag: TypeAlias = object
"""Only whether it is true matters."""
Time: TypeAlias = object
"""An ISO string or epoch milliseconds, for `instant`."""
Uri: TypeAlias = object
"""A string or an object, for `uri_path`."""
Content: TypeAlias = object
"""A string or a list of parts, for `text_of`."""

_UNHEEDED = Report()


def fit(value: object, shape: type[Value]) -> Value:
    """Convert a decoded value. Any part that does not fit becomes None, or its type's empty value."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return cast(Value, _part_by_part(value, shape))


def fit_each(values: object, shape: type[Shape]) -> list[Shape]:
    """Make a struct of each item of a list. Anything but a list has no items."""
    return [fit(value, shape) for value in list_at(values)]


def fit_or_skip(data: Json, shape: type[Shape], report: Report) -> Shape | None:
    """Decode a record. One that is not a JSON object is counted in the report, and gives None."""
    # Decoding straight into the struct never builds the fields that we do not use.
    record: Shape | None = parse_or_skip(data, _decoder(shape), _UNHEEDED)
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
    return fit_or_skip(data, shape, _UNHEEDED) or shape()


def _part_by_part(value: object, shape: Any) -> object:
    container = get_origin(shape)
    members = get_args(shape)
    if container is UnionType:
        return None if NoneType in members else members[0]()
    if container in (list, Sequence):
        return [fit(item, members[0]) for item in list_at(value)]
    if container is dict and isinstance(value, dict):
        return {key: fit(item, members[1]) for key, item in value.items()}
    if container is None and issubclass(shape, msgspec.Struct) and isinstance(value, dict):
        given = [field for field in _fields(shape) if field.encode_name in value]
        return shape(**{field.name: fit(value[field.encode_name], field.type) for field in given})
    return shape()


@cache
def _fields(shape: type[msgspec.Struct]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(shape)


@cache
def _decoder(shape: type[Shape]) -> msgspec.json.Decoder[Shape]:
    return msgspec.json.Decoder(shape)
