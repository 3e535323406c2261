"""Enough of the protobuf wire format to take strings and blob ids from Cursor's conversation state."""

from collections.abc import Iterator

MESSAGES_FIELD = 1
WORKSPACE_FIELD = 9
COMPACTED_FIELD = 13

_VARINT = 0
_SIZED = 2
_FIXED_SIZES = {1: 8, 5: 4}


def values(data: bytes, field: int) -> Iterator[bytes]:
    """Each length-delimited value of `field`. Stops where the data is damaged."""
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        field_number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            _, position = _varint(data, position)
        elif wire_type == _SIZED:
            size, position = _varint(data, position)
            if field_number == field and position + size <= len(data):
                yield data[position : position + size]
            position += size
        else:
            position += _FIXED_SIZES.get(wire_type, len(data))


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and the position after it."""
    number = 0
    for index, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, start + index + 1
    return 0, len(data)
