"""VS Code saves a chat as a first state followed by changes to it."""

from typing import Any

import msgspec

from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.loose_json import list_at
from cursor_chat_history.readers.formats.report import Report

_WHOLE, _SET, _APPEND, _DELETE = range(4)


class _Change(msgspec.Struct):
    kind: int
    k: list[str | int] = []
    v: object = None
    i: int | None = None


_CHANGE = msgspec.json.Decoder(_Change)


def replay(path: str, report: Report) -> object:
    state: object = {}
    for change in read_lines(path, _CHANGE, report):
        if change.kind == _WHOLE:
            state = change.v
            continue
        try:
            _apply(state, change)
        except (LookupError, TypeError):
            report.skip("change to something that is not there")
    return state


def _apply(holder: Any, change: _Change) -> None:
    for key in change.k[:-1]:
        holder = holder[key]
    key = change.k[-1]
    if change.kind == _SET:
        if isinstance(holder, list) and key == len(holder):
            holder.append(None)
        holder[key] = change.v
    elif change.kind == _APPEND:
        kept = holder.get(key) or [] if isinstance(holder, dict) else holder[key]
        holder[key] = kept[: change.i] + list_at(change.v)
    elif change.kind == _DELETE:
        holder[key] = None
    else:
        raise LookupError(change.kind)
