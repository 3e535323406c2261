"""Putting our block into a file and taking it out. Bytes are never decoded, so every other one survives."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence

from cursor_chat_history.claudemd.blocks.marks import CLOSING_TAG, OPENING_TAG

_OPENING = OPENING_TAG.encode()
_CLOSING = CLOSING_TAG.encode()
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_FENCE = re.compile(rb"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)(.*)")


class UnclearFileError(Exception):
    """We cannot tell which part of the file is ours, so it is left alone."""


def with_block(content: bytes, lines: Sequence[str]) -> bytes:
    newline = b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") and b"\n" in content else b"\n"
    block = newline.join([_OPENING, *(line.encode(errors="surrogateescape") for line in lines), _CLOSING])
    span, ends_in_fence = _find(content)
    if span:
        return content[: span[0]] + block + content[span[1] :]
    if ends_in_fence:
        raise UnclearFileError("it ends inside a code fence")
    # The file ends as it did before, which tells `without_block` how much was added.
    if content in (b"", BOM_UTF8):
        return content + block + newline
    if content.endswith(b"\n"):
        return content + newline + block + newline
    if content.endswith(b"\r") and b"\n" not in content:
        newline = b"\r\n"
    return content + newline * 2 + newline.join(block.splitlines())


def without_block(content: bytes) -> bytes:
    span, _ = _find(content)
    if not span:
        return content
    before = content[: span[0]]
    after = content[span[1] :]
    newline = b"\r\n" if content[span[0] :].startswith(_OPENING + b"\r\n") else b"\n"
    if not after:
        return before.removesuffix(newline * 2)
    after = after.removeprefix(b"\r").removeprefix(b"\n")
    if not after and before.endswith(b"\n" + newline):
        return before.removesuffix(newline)
    return before + after


def block_of(content: bytes) -> bytes:
    """With its tags. Empty if the file has none."""
    span, _ = _find(content)
    return content[span[0] : span[1]] if span else b""


def _find(content: bytes) -> tuple[tuple[int, int] | None, bool]:
    """From the opening tag to the end of the closing one. Tags count only as whole lines outside fences."""
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise UnclearFileError("it is not UTF-8")
    tags: list[tuple[bytes, int]] = []
    fence = b""
    for line in _LINE.finditer(content, len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0):
        text = line[0].rstrip()
        marks = _FENCE.match(text)
        if marks and not fence:
            fence = marks[1]
        elif marks and marks[1].startswith(fence) and not marks[2]:
            fence = b""
        elif not fence and text in (_OPENING, _CLOSING):
            tags.append((text, line.start()))
    if not tags:
        return None, bool(fence)
    if [tag for tag, _ in tags] != [_OPENING, _CLOSING]:
        raise UnclearFileError("its tags are not one opening and one closing tag")
    start = tags[0][1]
    end = tags[1][1] + len(_CLOSING)
    if content.count(b"\n<<<<<<< ", start, end) != content.count(b"\n>>>>>>> ", start, end):
        raise UnclearFileError("a merge conflict reaches across a tag")
    return (start, end), bool(fence)
