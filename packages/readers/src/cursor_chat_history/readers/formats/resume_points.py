"""A reader's resume point as a string. Points are stored unredacted, so text goes in only as a checksum."""

from typing import TypeVar
from zlib import crc32

import msgspec

T = TypeVar("T")


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def encode_point(point: msgspec.Struct, conversation_id: str) -> str:
    """Write a point as JSON, behind a checksum that ties it to its conversation."""
    body = msgspec.json.encode(point).decode()
    return f"{checksum(conversation_id + body)} {body}"


def decode_point(text: str, shape: type[T], conversation_id: str) -> T | None:
    """Read a point back. None if it is damaged, of another shape, or another conversation's."""
    seal, _, body = text.partition(" ")
    if seal != str(checksum(conversation_id + body)):
        return None
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError:
        return None
