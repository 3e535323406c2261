"""Editing JSON and TOML as text, so that the rest of somebody's settings keeps its layout and its comments.

The `at` functions look into such settings, where anything may be missing or of another type.
"""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

import tomlkit
from tomlkit.items import InlineTable

Keys: TypeAlias = Sequence[str | int]

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s\ufeff]*")
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(?P<extra>//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(?P<extra>,)(?=\s*[\]}}])", re.DOTALL)

_BOM = "\ufeff"


class _Member(NamedTuple):
    """An entry of a JSON object or list, with its positions in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    """A JSON object or list, with the positions of its brackets."""

    opening: int
    members: list[_Member]
    closing: int


def at(value: object, *keys: str) -> object:
    """Follow `keys` through nested objects. None if one is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def list_at(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def fields_at(value: object, *keys: str) -> dict[str, object]:
    found = at(value, *keys)
    return found if isinstance(found, dict) else {}


def plain_json(text: str) -> str:
    """Replace comments and trailing commas with spaces, so that all else stays where it is."""
    return _TRAILING_COMMA.sub(_blanked, _without_comments(text))


def json_with(text: str, container: Keys, key: str | None, value: object) -> str:
    """Add `value` at the end of an object under `key`, or of a list, laid out as its neighbours are."""
    opening, members, closing = _container(text, container)
    before = text[:closing].rstrip()
    space_at_end = text[len(before) : closing]
    layout_sample = text[opening : members[0].start] if members else text
    is_on_one_line = "\n" not in layout_sample and text.strip(" \ufeff") != "{}"
    if is_on_one_line and not _ends_in_comment(before):
        member_start = ""
        written = json.dumps(value, ensure_ascii=False)
    else:
        newline = "\r\n" if "\r\n" in text else "\n"
        first_indent = re.search(r"\n([ \t]+)\S", _without_comments(text))
        unit = first_indent[1] if first_indent else "  "
        if members:
            member_start = newline + _indent_at(text, members[-1].start)
        else:
            space_at_end = space_at_end or newline + _indent_at(text, opening)
            member_start = newline + _indent_at(text, opening) + unit
        written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", member_start)
    if key is not None:
        written = f"{json.dumps(key)}: {written}"
    if members and _comma_after(text, members[-1]) is not None:
        written += ","
    elif members:
        before = f"{before[: members[-1].end]},{before[members[-1].end :]}"
    return f"{before}{member_start}{written}{space_at_end}{text[closing:]}"


def json_without(text: str, keys: Keys) -> str:
    """Remove the member that `keys` lead to, with its comma."""
    opening, members, closing = _container(text, keys[:-1])
    index = max(index for index, member in enumerate(members) if member.key == keys[-1])
    member = members[index]
    before = text[: member.start]
    after = text[member.end :]
    own_comma = _comma_after(text, member)
    if own_comma is not None:
        after = text[member.end : own_comma] + text[own_comma + 1 :]
    elif index:
        earlier_comma = _skip_space(_without_comments(text), members[index - 1].end)
        before = before[:earlier_comma] + before[earlier_comma + 1 :]
    # The line's end stays if a comment would otherwise swallow what follows.
    if after.startswith(("\r", "\n")) or not _ends_in_comment(before.rstrip()):
        before = before.rstrip()
    if len(before) == opening + 1 and after.lstrip() == text[closing:]:
        return before + text[closing:]
    return before + after


def _blanked(found: re.Match[str]) -> str:
    if found["extra"]:
        return re.sub(r"[^\r\n]", " ", found[0])
    return found[0]


def _without_comments(text: str) -> str:
    return _COMMENT.sub(_blanked, text)


def _ends_in_comment(text: str) -> bool:
    """Whether the text ends inside a comment of the kind that runs to the end of its line."""
    return not _without_comments(f"{text}0").endswith("0")


def _comma_after(text: str, member: _Member) -> int | None:
    position = _skip_space(_without_comments(text), member.end)
    return position if text[position] == "," else None


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _container(text: str, keys: Keys) -> _Container:
    text = plain_json(text)
    container = _container_at(text, _skip_space(text, 0))
    for key in keys:
        named = [member for member in container.members if member.key == key]
        container = _container_at(text, named[-1].value_start)
    return container


def _container_at(text: str, opening: int) -> _Container:
    members: list[_Member] = []
    position = _skip_space(text, opening + 1)
    while text[position] not in "]}":
        key = len(members)
        value_start = position
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, position)
            value_start = _skip_space(text, _skip_space(text, after_key) + 1)
        members.append(_Member(key, position, value_start, _DECODER.raw_decode(text, value_start)[1]))
        position = _skip_space(text, members[-1].end)
        if text[position] == ",":
            position = _skip_space(text, position + 1)
    return _Container(opening, members, position)


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def parse_toml(text: str) -> dict[str, object]:
    return tomlkit.parse(text.removeprefix(_BOM)).unwrap()


def as_toml(data: dict[str, object]) -> str:
    return tomlkit.dumps(data)


def toml_with(text: str, table: str, key: str, value: object) -> str:
    """Add a table inside one of the file's own, which need not exist."""
    document = tomlkit.parse(text.removeprefix(_BOM))
    parent = document.get(table)
    if isinstance(parent, InlineTable):
        parent[key] = value
        return _bom_of(text) + tomlkit.dumps(document)
    # At the end of the file, it comes between no comment and what that comment is about.
    newline = "\r\n" if "\r\n" in text else "\n"
    ours = as_toml({table: {key: value}}).replace("\n", newline)
    if not text.removeprefix(_BOM):
        return text + ours
    if text.endswith("\n"):
        return text + newline + ours
    return text + newline * 2 + ours.rstrip()


def toml_without(text: str, keys: Sequence[str | int]) -> str:
    """Remove the table or the value that `keys` lead to."""
    document = tomlkit.parse(text.removeprefix(_BOM))
    parent: Any = document
    for key in keys[:-1]:
        parent = parent[key]
    del parent[keys[-1]]
    shorter = _with_following_comments(text.removeprefix(_BOM), tomlkit.dumps(document))
    if not text.endswith("\n"):
        shorter = shorter.removesuffix("\n").removesuffix("\r")
    return _bom_of(text) + shorter


def _with_following_comments(whole: str, shorter: str) -> str:
    """Put back the comments that followed a removed table.

    To tomlkit the lines after a table are part of it. To a person they are about the next one.
    """
    old = whole.splitlines(keepends=True)
    new = shorter.splitlines(keepends=True)
    start = next((number for number, line in enumerate(new) if line != old[number]), len(new))
    gone = old[start : start + len(old) - len(new)]
    following = list(takewhile(_is_blank_or_comment, reversed(gone)))[::-1]
    before = new[:start]
    if gone and before and not before[-1].strip():
        before.pop()  # the blank line that set the table apart
    return "".join([*before, *following, *new[start:]])


def _is_blank_or_comment(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _bom_of(text: str) -> str:
    return _BOM if text.startswith(_BOM) else ""
