"""A few records in one agent's shape, saved where it keeps them, and read back as messages."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from cursor_chat_history.readers import READERS
from cursor_chat_history.readers.locations import user_folders
from support import cursor_chats
from support.agent_histories import MS, STAMP, antigravity_steps, opencode_database, save, vscode_window
from support.reading import read_all

BY_NAME = {reader.name: reader for reader in READERS}


def messages_from(reader_name):
    """The messages of the only conversation, which must have been read without any trouble."""
    found, report = read_all(BY_NAME[reader_name])
    assert (report.problems, report.skipped) == ([], {})
    (transcript,) = found.values()
    return transcript.messages


def said(messages):
    """Each message's role and text, and its tool if it has one."""
    return [(m.role, m.text, m.tool) if m.tool else (m.role, m.text) for m in messages]


def edits(messages):
    return [(edit.path, edit.action, list(edit.added)) for message in messages for edit in message.edits]


def cursor_editor(*bubbles, rows=None, **fields):
    cursor_chats.put(cursor_chats.chat("c", bubbles, "/w", **fields) | (rows or {}))
    return messages_from("cursor-editor")


def cursor_transcript(*steps):
    """A step is a prompt's text, or a tool's name and arguments."""
    records = []
    for step in steps:
        if isinstance(step, str):
            records.append({"role": "user", "message": {"content": [{"type": "text", "text": step}]}})
        else:
            use = {"type": "tool_use", "name": step[0], "input": step[1]}
            records.append({"role": "assistant", "message": {"content": [use]}})
    save(Path.home() / ".cursor/projects/w/agent-transcripts/c/c.jsonl", records)
    return messages_from("cursor-transcripts")


def cursor_cli(*records, folder="chats/bucket", **meta):
    blobs = [json.dumps(record).encode() for record in records]
    blobs.append(b"".join(b"\x0a\x20" + hashlib.sha256(blob).digest() for blob in blobs))
    rows = [(hashlib.sha256(blob).hexdigest(), blob) for blob in blobs]
    described = json.dumps({"latestRootBlobId": rows[-1][0], **meta})
    path = save(Path.home() / ".cursor" / folder / "c/meta.json", {"cwd": "/w"}).with_name("store.db")
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value)")
        database.executemany("INSERT INTO blobs VALUES (?, ?)", rows)
        database.execute("INSERT INTO meta VALUES ('0', ?)", (described.encode().hex(),))
    return messages_from("cursor-cli")


def cursor_cli_call(tool, arguments, result):
    call = {"type": "tool-call", "toolCallId": "1", "toolName": tool, "args": arguments}
    return [
        {"role": "assistant", "content": [call]},
        {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "result": result}]},
    ]


def cline_session(*records):
    folder = Path.home() / ".cline/data/sessions/c"
    save(folder / "c.json", {"cwd": "/w"})
    save(folder / "c.messages.json", {"messages": [{"ts": MS} | record for record in records]})
    return messages_from("cline")


def row(how, kind, text="", **fields):
    """One row of a task's panel, which is `say` or `ask`."""
    return {
        "ts": MS,
        "type": how,
        how: kind,
        "text": text if isinstance(text, str) else json.dumps(text),
        **fields,
    }


def task(*rows, agent="roo", history=(), user_folder=None, **item):
    extension = {"roo": "rooveterinaryinc.roo-cline", "cline": "saoudrizwan.claude-dev"}[agent]
    folder = Path(user_folder or user_folders("Code")[0], "globalStorage", extension, "tasks/t")
    save(folder / "history_item.json", {"workspace": "/w", **item})
    save(folder / "api_conversation_history.json", history)
    save(folder / "ui_messages.json", rows)
    return messages_from(f"{agent}-tasks")


def copilot_events(*events):
    """An event is its type and data, and perhaps a subagent's id."""
    records = [
        dict(zip(("type", "data", "agentId"), event, strict=False), timestamp=STAMP) for event in events
    ]
    save(Path.home() / ".copilot/session-state/c/events.jsonl", records)
    return messages_from("copilot-cli")


def copilot_call(tool, arguments, result="ok"):
    return [
        ("tool.execution_start", {"toolCallId": "1", "toolName": tool, "arguments": arguments}),
        ("tool.execution_complete", {"toolCallId": "1", "success": True, "result": {"content": result}}),
    ]


def copilot_requests(*requests):
    save(vscode_window(Path.home()) / "chatSessions/c.json", {"requests": requests})
    return messages_from("copilot-vscode")


def gemini(*records):
    """Records are given their positions as ids. Changes, such as `$patch`, are written as they are."""
    lines = [
        {"id": str(index), "timestamp": STAMP} | record if "type" in record else record
        for index, record in enumerate(records)
    ]
    save(Path.home() / ".gemini/tmp/w/chats/session-c.jsonl", [{"sessionId": "c"}, *lines])
    return messages_from("gemini-cli")


def gemini_call(tool, arguments, output="", **fields):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"name": tool, "args": arguments, "status": "success", "result": result, **fields}
    return {"type": "gemini", "toolCalls": [call]}


def opencode(*messages):
    """A message is its own fields and its parts."""
    opencode_database("opencode", {"id": "c", "directory": "/w"}, messages)
    return messages_from("opencode")


def opencode_call(tool, arguments, **state):
    part = {"type": "tool", "tool": tool, "state": {"status": "completed", "input": arguments, **state}}
    return {"role": "assistant"}, [part]


def antigravity(*steps, **options):
    antigravity_steps("c", steps, **options)
    return messages_from("antigravity")
