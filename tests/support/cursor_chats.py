"""Cursor's editor database in its true shape."""

import json
import sqlite3
from contextlib import closing

from cursor_chat_history.readers.locations import cursor_editor_databases
from support.claude_chats import MORNING, after

TABLE = "CREATE TABLE IF NOT EXISTS {} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"


def put(rows, table="cursorDiskKV", path=None):
    path = path or cursor_editor_databases()[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        for name in ("ItemTable", "cursorDiskKV"):
            database.execute(TABLE.format(name))
        for key, value in rows.items():
            stored = json.dumps(value) if isinstance(value, dict | list) else value
            database.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, stored))
    return path


def window(name, described, items=None):
    folder = cursor_editor_databases()[0].parents[1] / "workspaceStorage" / name
    put(items or {}, "ItemTable", folder / "state.vscdb")
    (folder / "workspace.json").write_text(json.dumps(described))


def user(text, **fields):
    return {"type": 1, "text": text, **fields}


def reply(text, **fields):
    return {"type": 2, "text": text, **fields}


def tool(name, params, result=None, status="completed", **fields):
    data = {"name": name, "status": status, "params": json.dumps(params), "result": json.dumps(result or {})}
    return reply("", toolFormerData=data | fields)


def replace(path, old, new, **fields):
    arguments = json.dumps({"old_string": old, "new_string": new})
    return tool("search_replace", {"relativeWorkspacePath": str(path)}, rawArgs=arguments, **fields)


def chat(chat_id, bubbles, folder=None, minute=0, **fields):
    """The rows of one chat, its bubbles a second apart."""
    rows = {
        f"bubbleId:{chat_id}:b{n}": {
            "bubbleId": f"b{n}",
            "createdAt": after(minutes=minute, seconds=n).isoformat(),
            **bubble,
        }
        for n, bubble in enumerate(bubbles)
    }
    composer = {
        "composerId": chat_id,
        "createdAt": int(MORNING.timestamp() * 1000),
        "fullConversationHeadersOnly": [
            {"bubbleId": f"b{n}", "type": b["type"]} for n, b in enumerate(bubbles)
        ],
    }
    place = {"workspaceIdentifier": {"uri": {"scheme": "file", "path": str(folder)}}} if folder else {}
    return rows | {f"composerData:{chat_id}": composer | place | fields}
