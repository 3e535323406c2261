"""Editing TOML so that the rest of somebody's settings keeps its layout and its comments."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

_BOM = "\ufeff"


def parsed(text: str) -> dict[str, object]:
    return tomlkit.parse(text.removeprefix(_BOM)).unwrap()


def written(data: dict[str, object]) -> str:
    return tomlkit.dumps(data)


def added(text: str, table: str, key: str, value: object) -> str:
    """Add a table inside one of the file's own, which need not exist."""
    document = tomlkit.parse(text.removeprefix(_BOM))
    parent = document.get(table)
    if isinstance(parent, InlineTable):
        parent[key] = value
        return _bom_of(text) + tomlkit.dumps(document)
    # At the end of the file, it comes between no comment and what that comment is about.
    newline = "\r\n" if "\r\n" in text else "\n"
    ours = written({table: {key: value}}).replace("\n", newline)
    if not text.removeprefix(_BOM):
        return text + ours
    if text.endswith("\n"):
        return text + newline + ours
    return text + newline * 2 + ours.rstrip()


def removed(text: str, keys: Sequence[str | int]) -> str:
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
    """To tomlkit the lines after a table are part of it. To a person they are about the next one."""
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
