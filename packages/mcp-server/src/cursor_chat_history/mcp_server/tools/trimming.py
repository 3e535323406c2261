"""Taking out of a reply what an agent would pay for and not use: nulls, repeats and bookkeeping."""

import re
from typing import Any

from cursor_chat_history.mcp_server.tools.replies import Json

_BOOKKEEPING = frozenset({"searchableText", "lastHookEvent", "format"})
_NOT_NEEDED_IN = {
    "commit": {"createdAt"},
    "excerpts": {"time"},
}
"""More of it, by the name of the object or list that has it."""
_SAID_NOTHING_IF_EMPTY = frozenset({"relevantFiles", "attachedFolders", "readFiles", "messageNumbers"})
_TIMES = frozenset({"createdAt", "updatedAt", "committedAt", "time", "firstActivity", "lastActivity"})
_PART_OF_A_SECOND = re.compile(r"\.\d+")


def trimmed(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [trimmed(item, name) for item in value]
    if isinstance(value, str) and name in _TIMES:
        return _PART_OF_A_SECOND.sub("", value)
    if not isinstance(value, dict):
        return value
    return {key: trimmed(inner, key) for key, inner in value.items() if not _is_waste(value, name, key)}


def keeping(row: Json, *fields: str) -> Json:
    return {field: row[field] for field in fields if field in row}


def _is_waste(holder: Json, name: str, key: str) -> bool:
    value = holder[key]
    if value is None or key in _BOOKKEEPING or (value == [] and key in _SAID_NOTHING_IF_EMPTY):
        return True
    if key == "firstMessage":
        return bool(value == holder.get("title"))
    return key in _NOT_NEEDED_IN.get(name, ())
