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
    """With `value` at the end of an object under `key`, or of a list."""
    opening, members, closing = _container(text, container)
    newline = "\r\n" if "\r\n" in text else "\n"
    first_indent = re.search(r"\n([ \t]+)", text)
    unit = first_indent[1] if first_indent else "  "
    is_one_line = (
        "\n" not in (text[opening : members[0].start] if members else text) and text.strip(" \ufeff") != "{}"
    )
    line = text[text.rfind("\n", 0, members[-1].start if members else opening) + 1 :]
    outer = line[: len(line) - len(line.lstrip(" \t"))]
    indent = "" if is_one_line else newline + outer + ("" if members else unit)
    written = json.dumps(value, indent=None if is_one_line else unit, ensure_ascii=False).replace(
        "\n", indent
    )
    member = indent + (written if key is None else f"{json.dumps(key)}: {written}")
    if members:
        return f"{text[: members[-1].end]},{member}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{member}{'' if is_one_line else newline + outer}{text[closing:]}"


def removed(text: str, keys: Keys) -> str:
    opening, members, closing = _container(text, keys[:-1])
    index = max(index for index, member in enumerate(members) if member.key == keys[-1])
    if len(members) == 1:
        return text[: opening + 1] + text[closing:]
    if index == 0:
        return text[: members[0].start] + text[members[1].start :]
    return text[: members[index - 1].end] + text[members[index].end :]


def _container(text: str, keys: Keys) -> tuple[int, list[_Member], int]:
    opening = _skip(text, 0)
    for key in keys:
        opening = [member for member in _members(text, opening)[0] if member.key == key][-1].value_start
    return opening, *_members(text, opening)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        key, value_start = len(members), position
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, position)
            value_start = _skip(text, _skip(text, after_key) + 1)
        members.append(_Member(key, position, value_start, _DECODER.raw_decode(text, value_start)[1]))
        position = _skip(text, members[-1].end)
        position = _skip(text, position + 1) if text[position] == "," else position
    return members, position


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
