"""Editing JSON as text, so that the rest of somebody's settings keeps every byte of its layout."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

Keys: TypeAlias = Sequence[str | int]

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s\ufeff]*")


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def added(text: str, container: Keys, key: str | None, value: object) -> str:
    """Add `value` at the end of an object under `key`, or of a list, laid out as its neighbours are."""
    opening, members, closing = _container(text, container)
    layout_sample = text[opening : members[0].start] if members else text
    if "\n" not in layout_sample and text.strip(" \ufeff") != "{}":
        line_start = ""
        member_start = ""
        written = json.dumps(value, ensure_ascii=False)
    else:
        newline = "\r\n" if "\r\n" in text else "\n"
        first_indent = re.search(r"\n([ \t]+)", text)
        unit = first_indent[1] if first_indent else "  "
        line_start = newline + _indent_at(text, members[-1].start if members else opening)
        member_start = line_start if members else line_start + unit
        written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", member_start)
    if key is not None:
        written = f"{json.dumps(key)}: {written}"
    if members:
        return f"{text[: members[-1].end]},{member_start}{written}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{member_start}{written}{line_start}{text[closing:]}"


def removed(text: str, keys: Keys) -> str:
    opening, members, closing = _container(text, keys[:-1])
    index = max(index for index, member in enumerate(members) if member.key == keys[-1])
    if len(members) == 1:
        return text[: opening + 1] + text[closing:]
    if index == 0:
        return text[: members[0].start] + text[members[1].start :]
    return text[: members[index - 1].end] + text[members[index].end :]


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _container(text: str, keys: Keys) -> tuple[int, list[_Member], int]:
    opening = _skip(text, 0)
    for key in keys:
        opening = [member for member in _members(text, opening)[0] if member.key == key][-1].value_start
    return opening, *_members(text, opening)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        key = len(members)
        value_start = position
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, position)
            value_start = _skip(text, _skip(text, after_key) + 1)
        members.append(_Member(key, position, value_start, _DECODER.raw_decode(text, value_start)[1]))
        position = _skip(text, members[-1].end)
        if text[position] == ",":
            position = _skip(text, position + 1)
    return members, position


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
