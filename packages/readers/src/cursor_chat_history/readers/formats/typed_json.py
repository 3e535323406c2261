"""Decoded JSON as structs, for parts of a record in which a surprise must cost only a field."""

from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

import msgspec

T = TypeVar("T")

_fields_of = cache(msgspec.structs.fields)


def as_type(value: object, shape: type[T]) -> T:
    """Convert `value` to `shape`. Any part that does not fit becomes None or its type's empty value.

    Every field of a struct must have a default.
    """
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return cast(T, _part_by_part(value, shape))


def _part_by_part(value: object, shape: Any) -> object:
    container = get_origin(shape)
    members = get_args(shape)
    if container is UnionType:
        return None if NoneType in members else members[0]()
    if container is list and isinstance(value, list):
        return [as_type(item, members[0]) for item in value]
    if container is dict and isinstance(value, dict):
        return {key: as_type(item, members[1]) for key, item in value.items()}
    if container is None and issubclass(shape, msgspec.Struct) and isinstance(value, dict):
        given = [field for field in _fields_of(shape) if field.encode_name in value]
        return shape(**{field.name: as_type(value[field.encode_name], field.type) for field in given})
    return shape()
