"""Edits made through an MCP server's file tools.

Each agent puts the server's name before the tool's in its own way, and users name servers as they like.
So a tool is known by the end of its name together with the shape of its arguments.
"""

import re
from collections.abc import Sequence

from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.patches import edit_from_replacements, edits_from_move
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store import Edit

_TOOL = re.compile(
    r"""(?:^|[-_./:])(?:
    (?P<writes>(?:write|create)_(?:new_|text_)?file(?:_with_text)?|replace_file_text_by_path|acp__Write)
    |(?P<inserts>append_(?:to_)?file|insert_(?:after_symbol|before_symbol|at_line)|replace_(?:symbol_body|lines))
    |(?P<replaces>edit_(?:file|block)|str_replace|replace_(?:text_in_file|in_file|content|regex)|acp__Edit)
    |(?P<moves>(?:move|rename)_file)
    )$""",
    re.VERBOSE,
)
_GATEWAYS = ("use_mcp_tool", "CallMcpTool", "call_mcp_tool")
_PATH_KEYS = ("path", "file_path", "filePath", "relative_path", "pathInProject", "target_file")
_CONTENT_KEYS = ("content", "contents", "text", "body")
_OLD_KEYS = ("oldText", "old_text", "old_string", "old_str", "needle")
_NEW_KEYS = ("newText", "new_text", "new_string", "new_str", "repl")
_CHANGES_NOTHING_HERE = ("dryRun", "dry_run", "owner", "repo", "host", "bucket", "sandbox_id", "sandboxId")


def edits_by_file_tool(name: str, arguments: Fields, cwd: str | None) -> list[Edit]:
    """Give the edits that a call asks for, which are none unless its tool changes files on this machine."""
    if name in _GATEWAYS:  # one tool through which some agents call all the others
        name = _argument(arguments, ("tool_name", "toolName"))
        arguments = fields_at(arguments, "arguments")
    tool = _TOOL.search(name)
    if not tool or any(arguments.get(key) for key in _CHANGES_NOTHING_HERE):
        return []
    if tool["moves"]:
        return _moved(arguments, cwd)
    root = absolute_path(_argument(arguments, ("projectPath",))) or cwd
    path = absolute_path(_argument(arguments, _PATH_KEYS), root)
    if not path:
        return []
    if tool["replaces"]:
        return [_replaced(path, arguments)]
    lines = lines_of(_argument(arguments, _CONTENT_KEYS))
    if tool["inserts"] or arguments.get("mode") == "append":
        return [Edit(path, lines)]
    return [Edit(path, lines, action="create")]


def _moved(arguments: Fields, cwd: str | None) -> list[Edit]:
    source = absolute_path(_argument(arguments, ("source",)), cwd)
    destination = absolute_path(_argument(arguments, ("destination",)), cwd)
    if source and destination:
        return edits_from_move(source, destination)
    return []


def _replaced(path: str, arguments: Fields) -> Edit:
    if arguments.get("regex") or arguments.get("mode") == "regex":
        return Edit(path)
    changes = [fields_at(change) for change in list_at(arguments, "edits")] or [arguments]
    replacements = [(_argument(change, _OLD_KEYS), _argument(change, _NEW_KEYS)) for change in changes]
    return edit_from_replacements(path, replacements)


def _argument(arguments: Fields, names: Sequence[str]) -> str:
    """The text of an argument that servers know by any of these names."""
    return next(filter(None, (text_at(arguments, name) for name in names)), "")
