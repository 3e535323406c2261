"""Edits made through MCP servers' tools and in notebooks."""

import pytest

from cursor_chat_history.readers.agents.claude_code.messages import TOOLS
from cursor_chat_history.readers.tools import Call

WRITE = {"path": "a.py", "content": "new\n"}
CREATED = [("/w/a.py", "create", ["new"], [])]
REPLACED = [("/w/a.py", "update", ["new"], ["old"])]


def edits(name, arguments, output="Done", failed=False):
    message = Call.of(TOOLS, name, arguments, "/w", None).finish(output, failed=failed)
    return [(edit.path, edit.action, list(edit.added), list(edit.removed)) for edit in message.edits]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("mcp__filesystem__write_file", WRITE, CREATED),
        ("mcp_my_files_write_file", WRITE, CREATED),
        ("files-write_file", WRITE, CREATED),
        ("use_mcp_tool", {"tool_name": "write_file", "arguments": WRITE}, CREATED),
        ("mcp__serena__create_text_file", {"relative_path": "a.py", "content": "new"}, CREATED),
        ("mcp__desktop__write_file", WRITE | {"mode": "append"}, [("/w/a.py", "update", ["new"], [])]),
        ("mcp__fs__edit_file", {"path": "a.py", "edits": [{"oldText": "old", "newText": "new"}]}, REPLACED),
        ("ide_replace_text_in_file", {"pathInProject": "a.py", "oldText": "old", "newText": "new"}, REPLACED),
        (
            "mcp__serena__replace_content",
            {"relative_path": "a.py", "needle": "(o.*)", "repl": "$!1", "mode": "regex"},
            [("/w/a.py", "update", [], [])],
        ),
        (
            "mcp__fs__move_file",
            {"source": "a.py", "destination": "b.py"},
            [("/w/a.py", "delete", [], []), ("/w/b.py", "update", [], [])],
        ),
        (
            "NotebookEdit",
            {"notebook_path": "a.py", "new_source": "new"},
            [("/w/a.py", "update", ["new"], [])],
        ),
        (
            "NotebookEdit",
            {"notebook_path": "a.py", "new_source": "old", "edit_mode": "delete"},
            [("/w/a.py", "update", [], [])],
        ),
    ],
)
def test_a_file_tool_gives_its_edit(name, arguments, expected):
    assert edits(name, arguments) == expected
    assert edits(name, arguments, failed=True) == []


@pytest.mark.parametrize(
    ("name", "arguments", "output"),
    [
        ("mcp__fs__read_file", WRITE, ""),
        ("mcp__fs__edit_file", {"path": "a.py", "edits": [{"newText": "new"}], "dryRun": True}, ""),
        ("mcp__github__create_file", WRITE | {"owner": "o", "repo": "r"}, ""),
        ("mcp__fs__write_file", WRITE, "Error: Access denied"),
    ],
)
def test_a_tool_that_changed_no_file_here_gives_no_edit(name, arguments, output):
    assert edits(name, arguments, output) == []
