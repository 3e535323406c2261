"""Fitting JSON to a struct, so that a null or a surprise costs one field and not the record.

msgspec refuses a whole record for one bad field. Here that field is left empty instead. So each field of
such a struct defaults to empty, and is a `str`, an `object`, another such struct or a `Sequence` of those.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar, get_args, get_origin

import msgspec

from cursor_chat_history.readers.formats.json_records import Json, parse_or_skip
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT, list_at, text_at
from cursor_chat_history.readers.formats.report import Report

Shape = TypeVar("Shape", bound=msgspec.Struct)

Flag: TypeAlias = object
"""Only whether it is true matters."""
Time: TypeAlias = object
"""An ISO string or epoch milliseconds, for `instant`."""
Uri: TypeAlias = object
"""A string or an object, for `uri_path`."""
Content: TypeAlias = object
"""A string or a list of parts, for `text_of`."""


def fit(value: object, shape: type[Shape]) -> Shape:
    """Make a struct of a decoded value. Anything but an object gives an empty struct."""
    if not isinstance(value, dict):
        return shape()
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        given = [field for field in _fields(shape) if field.encode_name in value]
        return shape(**{field.name: _fit_field(value[field.encode_name], field.type) for field in given})


def fit_each(values: object, shape: type[Shape]) -> list[Shape]:
    """Make a struct of each item of a list. Anything but a list has no items."""
    return [fit(value, shape) for value in list_at(values)]


def fit_or_skip(data: Json, shape: type[Shape], report: Report) -> Shape | None:
    """Decode a record. One that is not a JSON object is counted in the report, and gives None."""
    # Decoding straight into the struct never builds the fields that we do not use.
    record: Shape | None = parse_or_skip(data, _decoder(shape), Report())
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
    return fit_or_skip(data, shape, Report()) or shape()


def _fit_field(value: object, annotation: Any) -> object:
    if annotation is object:
        return value
    if annotation is str:
        return text_at(value)
    if get_origin(annotation) is Sequence:
        (item_type,) = get_args(annotation)
        return [_fit_field(item, item_type) for item in list_at(value)]
    return fit(value, annotation)


@cache
def _fields(shape: type[msgspec.Struct]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(shape)


@cache
def _decoder(shape: type[Shape]) -> msgspec.json.Decoder[Shape]:
    return msgspec.json.Decoder(shape)
