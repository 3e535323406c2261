"""A tool call's arguments, as text to show."""

import json
import re
import shlex
from functools import lru_cache

from cursor_chat_history.readers.formats.json_records import Fields, text_at
from cursor_chat_history.store.marks import MARK
from cursor_chat_history.store.words import split_names

# What these tools are given may be a password with nothing around it to tell so.
_TAKES_SECRETS = re.compile(
    r"(?<![a-z])(?:type|fill|form|input|stdin|keys?|keyboard|computer|browser|evaluate|secrets?|credentials?"
    r"|password|vault|login|auth|env|variables?)(?![a-z])"
)


def listed_arguments(tool: str, arguments: Fields, subject: str) -> str:
    """Give a line of `name: value` for each argument, other than the `subject` that the call is known by."""
    inner_tool = text_at(arguments, "tool_name") or text_at(arguments, "toolName")
    is_hidden = _takes_secrets(tool) or _takes_secrets(inner_tool)
    given = ((name, value) for name, value in arguments.items() if value not in (subject, "", None, [], {}))
    return "\n".join(f"{name}: {MARK if is_hidden else _as_text(value)}" for name, value in given)


@lru_cache(maxsize=256)
def _takes_secrets(tool: str) -> bool:
    return bool(_TAKES_SECRETS.search(split_names(tool).lower()))


def _as_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return shlex.join(value)  # as a command's words, among which a password is known by its flag
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, indent=1)
    return value if isinstance(value, str) else json.dumps(value)
