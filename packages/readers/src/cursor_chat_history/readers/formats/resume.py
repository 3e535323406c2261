"""Resume points, and files that only grow, so that a later reading can go on from part of the way in.

Points are stored unredacted, so text goes into one only as a checksum.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, TypeVar
from zlib import crc32

import msgspec

from cursor_chat_history.readers.formats.json_records import BUFFER_BYTES

T = TypeVar("T")


def checksum(text: str) -> int:
    """Give the number that stands for a text in a resume point."""
    return crc32(text.encode(errors="replace"))


def encode_point(point: msgspec.Struct, conversation_id: str) -> str:
    """Write a point as JSON, behind a checksum that ties it to its conversation."""
    body = msgspec.json.encode(point).decode()
    return f"{checksum(conversation_id + body)} {body}"


def decode_point(text: str, shape: type[T], conversation_id: str) -> T | None:
    """Read a point back. None if it is damaged, of another shape, or another conversation's."""
    given_checksum, _, body = text.partition(" ")
    if given_checksum != str(checksum(conversation_id + body)):
        return None
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError:
        return None


class Prefix(NamedTuple):
    """The first `size` bytes of a file."""

    size: int = 0
    checksum: int = 0


class GrowingFile:
    """A source for `parse_lines` that keeps a checksum of the very bytes that it has handed out."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.so_far = Prefix()
        self.before_line = Prefix()
        """All that comes before the line that was read last."""
        self.is_line_whole = True

    def readline(self, limit: int, /) -> bytes:
        line = self._file.readline(limit)
        self.before_line = self.so_far
        self.so_far = Prefix(self.so_far.size + len(line), crc32(line, self.so_far.checksum))
        self.is_line_whole = line.endswith(b"\n")
        return line

    def begins_with(self, prefix: Prefix) -> bool:
        """Whether the file has at most grown since `prefix` was read. Call `go_to` before reading on."""
        self._file.seek(0)
        checksum = 0
        left = prefix.size
        while left:
            piece = self._file.read(min(left, BUFFER_BYTES))
            if not piece:
                return False
            checksum = crc32(piece, checksum)
            left -= len(piece)
        return checksum == prefix.checksum

    def go_to(self, prefix: Prefix) -> None:
        """Read on from the end of `prefix`."""
        self._file.seek(prefix.size)
        self.so_far = prefix


@contextmanager
def open_growing(path: str) -> Iterator[GrowingFile]:
    """Open a file that its agent only appends to."""
    with open(path, "rb", buffering=BUFFER_BYTES) as file:
        yield GrowingFile(file)
