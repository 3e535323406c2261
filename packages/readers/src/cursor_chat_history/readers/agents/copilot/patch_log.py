"""Replaying a chat that VS Code saved as a first state followed by changes to it."""

from typing import Any

import msgspec

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.loose_json import list_at
from cursor_chat_history.readers.formats.report import Report

_WHOLE = 0
_SET = 1
_APPEND = 2
_DELETE = 3
_CHANGE = msgspec.json.Decoder(wire.Change)


def replay(path: str, report: Report) -> object:
    """The chat's last state, as JSON."""
    state: object = {}
    for change in read_lines(path, _CHANGE, report):
        if change.kind == _WHOLE:
            state = change.value
            continue
        try:
            _apply(state, change)
        except (LookupError, TypeError):
            report.skip("change to something that is not there")
    return state


def _apply(state: Any, change: wire.Change) -> None:
    holder = state
    for key in change.keys[:-1]:
        holder = holder[key]
    key = change.keys[-1]
    if change.kind == _SET:
        if isinstance(holder, list) and key == len(holder):
            holder.append(None)
        holder[key] = change.value
    elif change.kind == _APPEND:
        if isinstance(holder, dict) and not holder.get(key):
            holder[key] = []
        holder[key] = holder[key][: change.kept_count] + list_at(change.value)
    elif change.kind == _DELETE:
        holder[key] = None
    else:
        raise LookupError(change.kind)
