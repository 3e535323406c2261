"""Look-ups into JSON that has no fixed shape, such as a tool's arguments. None of them raises."""

import re
from collections.abc import Mapping
from typing import TypeAlias

import msgspec

from cursor_chat_history.readers.formats.json_records import Json, parse
from cursor_chat_history.store.text import TAG_ENDINGS, has_private_passage

Fields: TypeAlias = Mapping[str, object]

ANY_JSON = msgspec.json.Decoder(object)
ANY_OBJECT = msgspec.json.Decoder(dict[str, object])
NO_JSON = msgspec.Raw()

_UNDECODED = (str, bytes, msgspec.Raw)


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
    if isinstance(found, _UNDECODED):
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
