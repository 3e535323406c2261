"""Firing hooks as their hosts do."""

import json
import os
import subprocess

import pytest

from support.program import PROGRAM

posix_only = pytest.mark.skipif(
    os.name == "nt", reason="runs shell scripts, or relies on POSIX modes and signals"
)


def cursor_event(name, root, conversation="c1", **fields):
    return {
        "hook_event_name": name,
        "conversation_id": conversation,
        "cursor_version": "3.30",
        "workspace_roots": [str(root)],
        **fields,
    }


def cursor_edit(root, file, old, new, **fields):
    return cursor_event(
        "afterFileEdit",
        root,
        file_path=str(root / file),
        edits=[{"old_string": old, "new_string": new}],
        **fields,
    )


def claude_event(name, root, session="s1", **fields):
    return {"hook_event_name": name, "session_id": session, "cwd": str(root), **fields}


def claude_edit(root, file, old, new, **fields):
    arguments = {"file_path": str(root / file), "old_string": old, "new_string": new}
    return claude_event(
        "PostToolUse", root, tool_name="Edit", tool_input=arguments, tool_response={}, **fields
    )


def fire(payload, *arguments, script=None, env=None):
    """Returns what the hook printed. It must exit 0 and leave stderr empty, whatever it is given."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [script] if script else [PROGRAM, "link", "capture-hook", *arguments]
    done = subprocess.run(command, input=data, capture_output=True, env=os.environ | (env or {}), timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()
