"""What a host's payload says was read, and by whom."""

import json
import os

_USUAL_LINES = 2000
"""Agents' read tools stop about there, unless they are asked for more."""


class Read:
    def __init__(self, name: str, lines: range, shown: str | None = None) -> None:
        self.name = name
        self.lines = lines
        self.shown = shown
        """What a command printed. It may have been cut short, or run in another folder."""


def reads_in(host: str, payload: dict[str, object]) -> list[Read]:
    arguments = _fields(payload.get("toolArgs") or payload.get("tool_input"))
    if host == "codex":
        from cursor_chat_history.hooks.recall.shell_reads import plain_reads

        output = payload.get("tool_response")
        shown = output if isinstance(output, str) and output else None
        return [
            Read(name, lines, shown) for name, lines in plain_reads(arguments.get("command"), _cwd(payload))
        ]
    name = arguments.get("file_path") or arguments.get("filePath") or arguments.get("path")
    if not isinstance(name, str) or _fields(payload.get("tool_response")).get("error"):
        return []
    return [Read(os.path.join(_cwd(payload), name), _lines_read(arguments, payload))]


def folders_of(host: str, payload: dict[str, object]) -> list[str]:
    """List the folders that the agent has open. Claude Code's `cwd` follows every `cd`."""
    project = os.environ.get("CLAUDE_PROJECT_DIR") if host == "claude-code" else None
    roots = payload.get("workspace_roots")
    if isinstance(roots, list):
        return [_as_local(root) for root in roots if isinstance(root, str)]
    return [project or _cwd(payload)]


def conversation_of(host: str, payload: dict[str, object]) -> str | None:
    names = ("parent_conversation_id", "conversation_id", "session_id", "sessionId")
    own_id = next(filter(None, map(payload.get, names)), None)
    if not isinstance(own_id, str):
        return None
    return own_id if host == "cursor" else f"{host}:{own_id}"


def _lines_read(arguments: dict[str, object], payload: dict[str, object]) -> range:
    told = _fields(_fields(payload.get("tool_response")).get("file"))
    span = arguments.get("view_range")
    start, end = span if isinstance(span, list) and len(span) == 2 else (None, None)
    first = _number(told.get("startLine"), start, arguments.get("start_line"), arguments.get("offset")) or 1
    last = _number(end, arguments.get("end_line"))
    count = _number(told.get("numLines"), arguments.get("limit")) or _USUAL_LINES
    return range(first, last + 1 if last else first + count)


def _number(*values: object) -> int | None:
    return next(
        (int(value) for value in values if isinstance(value, int | float) and 0 < value < 2**31), None
    )


def _fields(value: object) -> dict[str, object]:
    """Some hosts send an object as its JSON text."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def _cwd(payload: dict[str, object]) -> str:
    roots = payload.get("workspace_roots")
    first_root = roots[0] if isinstance(roots, list) and roots else ""
    return _as_local(str(payload.get("cwd") or first_root))


def _as_local(folder: str) -> str:
    """On Windows, Cursor writes `/c:/work`."""
    return folder[1:] if os.name == "nt" and folder[2:3] == ":" else folder
