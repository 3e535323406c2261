"""Parts of a record that vary between versions. A surprise there costs a field, not a message."""

from collections.abc import Mapping
from typing import TypeAlias

import msgspec

from cursor_chat_history.readers.formats.json_records import Json, parse

Fields: TypeAlias = Mapping[str, object]

ANY_JSON = msgspec.json.Decoder(object)
ANY_OBJECT = msgspec.json.Decoder(dict[str, object])
NO_JSON = msgspec.Raw()


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def list_at(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def fields_at(value: object, *keys: str) -> Fields:
    """An object, whether it is given as one or as JSON inside a string."""
    found = at(value, *keys)
    if isinstance(found, str | bytes | msgspec.Raw):
        found = decoded(found)
    return found if isinstance(found, dict) else {}


def decoded(data: Json) -> object:
    try:
        return parse(data, ANY_JSON) if data else None
    except msgspec.DecodeError:
        return None


def text_of(content: object) -> str:
    """A message's content, whether it is a string or a list of parts with `text`."""
    if isinstance(content, str):
        return content
    parts = (part if isinstance(part, str) else text_at(part, "text") for part in list_at(content))
    return "\n".join(filter(None, parts))
