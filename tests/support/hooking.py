"""Installing hooks, and firing them as their hosts do."""

import json
import os
import subprocess

import pytest

from cursor_chat_history.hooks.agents import present_agents
from cursor_chat_history.hooks.install.installer import plan_setup, plan_uninstall
from cursor_chat_history.hooks.install.plan import Program
from support.program import PROGRAM

posix_only = pytest.mark.skipif(
    os.name == "nt", reason="runs shell scripts, or relies on POSIX modes and signals"
)


def set_up(program=None, agents_with_history=()):
    """What `setup` does to the hosts, in this process."""
    plan = plan_setup(present_agents(agents_with_history), None, program or Program(PROGRAM))
    plan.apply()
    return plan


def uninstall():
    plan = plan_uninstall(None, lambda folder: None, lambda folder: [])
    plan.apply()
    assert plan.refusals == []


def snapshot(folder):
    ours = (".local", ".cursor-chat-history", "Library", "AppData")
    return {
        path: (
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
            path.lstat().st_mode,
        )
        for path in folder.rglob("*")
        if path.relative_to(folder).parts[0] not in ours
    }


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
