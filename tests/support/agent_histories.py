"""One small story, written the way each agent would store it.

The user asks for rounding. One edit fails, a second replaces OLD with `new` in `src/cart.py`, a command runs,
and the agent replies. Each writer returns the conversation's id and the file that holds its messages.
"""

import hashlib
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from cursor_chat_history.readers.locations import user_folders
from support import cursor_chats as cursor
from support.claude_chats import MORNING, ClaudeChat

PROMPT, REPLY = "Round the totals, café style", "Rounded each total."
OLD, NEW = "total = add_up(items)", "total = round(add_up(items), 2)"
STAMP, MS = MORNING.isoformat(), int(MORNING.timestamp() * 1000)


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = (
        "".join(json.dumps(r) + "\n" for r in value)
        if path.suffix == ".jsonl"
        else json.dumps(value, indent=1)
    )
    path.write_text(text, encoding="utf-8")
    os.utime(path, (MS / 1000, MS / 1000))
    return path


def cursor_editor(root, name, new=NEW):
    bubbles = [
        cursor.user(PROMPT),
        cursor.replace(root / "src/failed.py", "a", "b", status="error"),
        cursor.replace(root / "src/cart.py", OLD, new),
        cursor.tool("run_terminal_command_v2", {"command": "make test"}, {"output": "ok"}),
        cursor.reply(REPLY),
    ]
    return name, cursor.put(cursor.chat(name, bubbles, root))


def cursor_chat_tabs(root, name, new=NEW):
    steps = [
        cursor.user(PROMPT),
        cursor.replace("src/cart.py", OLD, new),
        cursor.tool("run_terminal_cmd", {"command": "make test"}),
    ]
    composer = {"composerId": name, "createdAt": MS, "conversation": [*steps, cursor.reply(REPLY)]}
    cursor.window(name, {"folder": root.as_uri()}, {"composer.composerData": {"allComposers": [composer]}})
    return name, Path(user_folders("Cursor")[0], "workspaceStorage", name, "state.vscdb")


def _cursor_prompt(text=PROMPT):
    return (
        f"<timestamp>Monday, Mar 2, 2026, 11:00 AM (UTC+2)</timestamp>\n<user_query>\n{text}\n</user_query>"
    )


def cursor_transcripts(root, name, new=NEW):
    edit = {"path": str(root / "src/cart.py"), "old_string": OLD, "new_string": new}
    uses = [
        {"type": "tool_use", "name": "StrReplace", "input": edit},
        {"type": "tool_use", "name": "Shell", "input": {"command": "make test"}},
    ]
    records = [
        {"role": "user", "message": {"content": [{"type": "text", "text": _cursor_prompt()}]}},
        {"role": "assistant", "message": {"content": uses}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": f"{REPLY}\n\n[REDACTED]"}]}},
    ]
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(root)).strip("-")
    return name, save(Path.home() / f".cursor/projects/{slug}/agent-transcripts/{name}/{name}.jsonl", records)


def cursor_cli(root, name, new=NEW):
    def called(call, tool, arguments, result):
        yield {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": call, "toolName": tool, "args": arguments}],
        }
        yield {"role": "tool", "content": [{"type": "tool-result", "toolCallId": call, "result": result}]}

    records = [
        {"role": "user", "content": f"<user_info>\nWorkspace Path: {root}\n</user_info>"},
        {"role": "user", "content": _cursor_prompt()},
        *called(
            "1",
            "StrReplace",
            {"path": "src/failed.py", "old_string": "a", "new_string": "b"},
            "The string to replace was found multiple times",
        ),
        *called("2", "StrReplace", {"path": "src/cart.py", "old_string": OLD, "new_string": new}, "Updated"),
        *called("3", "Shell", {"command": "make test"}, "ok"),
        {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
    ]
    blobs = [json.dumps(record).encode() for record in records]
    tree = b"".join(b"\x0a\x20" + hashlib.sha256(blob).digest() for blob in blobs)
    abandoned = json.dumps({"role": "assistant", "content": "An abandoned branch"}).encode()
    meta = {"latestRootBlobId": hashlib.sha256(tree).hexdigest(), "name": "New Agent", "createdAt": MS}
    path = Path.home() / f".cursor/chats/bucket/{name}/store.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB); CREATE TABLE meta (key, value)"
        )
        database.executemany(
            "INSERT INTO blobs VALUES (?, ?)",
            [(hashlib.sha256(b).hexdigest(), b) for b in (abandoned, *blobs, tree)],
        )
        database.execute("INSERT INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))
    os.utime(path, (MS / 1000, MS / 1000))
    return name, path


def claude_code(root, name, new=NEW):
    chat = ClaudeChat(root, name).prompt(PROMPT).edit("src/failed.py", "a", "b", failed=True)
    chat.edit("src/cart.py", OLD, new).shell("make test", "ok").finish(REPLY)
    return chat.id, chat.file


def codex_rollout(name, root, records, folder="sessions/2026/03/02", **meta):
    lines = [("session_meta", {"id": name, "cwd": str(root), **meta}), *records]
    path = Path.home() / f".codex/{folder}/rollout-2026-03-02T09-00-00-{name}.jsonl"
    return save(path, [{"timestamp": STAMP, "type": kind, "payload": payload} for kind, payload in lines])


def codex(root, name, new=NEW):
    def done(kind, **item):
        return "event_msg", {
            "type": "item_completed",
            "item": {"type": kind, "id": kind + str(len(str(item))), **item},
        }

    def change(file):
        return {str(root / file): {"type": "update", "unified_diff": f"@@ -1 +1 @@\n-{OLD}\n+{new}\n"}}

    records = [
        done("UserMessage", content=[{"type": "text", "text": PROMPT}]),
        done("FileChange", status="failed", changes=change("src/failed.py")),
        done("FileChange", status="completed", changes=change("src/cart.py")),
        done("CommandExecution", command=["bash", "-lc", "make test"], aggregated_output="ok", exit_code=0),
        done("AgentMessage", content=[{"type": "Text", "text": REPLY}]),
    ]
    return f"codex:{name}", codex_rollout(name, root, records)


def vscode_window(root):
    folder = Path(user_folders("Code")[0], "workspaceStorage", "window")
    save(folder / "workspace.json", {"folder": root.as_uri()})
    return folder


def copilot_vscode(root, name, new=NEW):
    response = [
        {
            "kind": "textEditGroup",
            "uri": {"scheme": "file", "path": str(root / "src/cart.py")},
            "edits": [[{"text": new}], []],
        },
        {
            "kind": "toolInvocationSerialized",
            "toolId": "run_in_terminal",
            "toolSpecificData": {"commandLine": {"original": "make test"}},
        },
        {"value": REPLY},
    ]
    log = [
        {"kind": 0, "v": {"version": 3, "creationDate": MS, "requests": []}},
        {
            "kind": 2,
            "k": ["requests"],
            "v": [{"timestamp": MS, "message": {"text": PROMPT}, "response": [{"value": "Wor"}]}],
        },
        {"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": response},
    ]
    return f"copilot:{name}", save(vscode_window(root) / f"chatSessions/{name}.jsonl", log)


def copilot_cli(root, name, new=NEW):
    def called(call, tool, arguments, success=True):
        yield "tool.execution_start", {"toolCallId": call, "toolName": tool, "arguments": arguments}
        yield "tool.execution_complete", {"toolCallId": call, "success": success, "result": {"content": "ok"}}

    events = [
        ("session.start", {"context": {"cwd": str(root)}}),
        ("user.message", {"content": PROMPT}),
        *called("1", "edit", {"path": "src/failed.py", "old_str": "a", "new_str": "b"}, success=False),
        *called("2", "edit", {"path": "src/cart.py", "old_str": OLD, "new_str": new}),
        *called("3", "bash", {"command": "make test"}),
        ("assistant.message", {"content": REPLY}),
    ]
    records = [{"type": kind, "data": data, "timestamp": STAMP} for kind, data in events]
    return f"copilot:{name}", save(Path.home() / f".copilot/session-state/{name}/events.jsonl", records)


def cline(root, name, new=NEW):
    def called(call, tool, arguments, success=True):
        yield "assistant", {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        yield (
            "user",
            {
                "type": "tool_result",
                "tool_use_id": call,
                "content": json.dumps({"result": "ok", "success": success}),
            },
        )

    said = [
        ("user", {"type": "text", "text": f'<user_input mode="act">{PROMPT}</user_input>'}),
        *called("1", "editor", {"path": "src/failed.py", "old_text": "a", "new_text": "b"}, success=False),
        *called("2", "editor", {"path": "src/cart.py", "old_text": OLD, "new_text": new}),
        *called("3", "run_commands", {"commands": ["make test"]}),
        ("assistant", {"type": "text", "text": REPLY}),
    ]
    folder = Path.home() / ".cline/data/sessions" / name
    save(folder / f"{name}.json", {"cwd": str(root)})
    messages = [{"role": role, "ts": MS, "content": [block]} for role, block in said]
    return f"cline:{name}", save(folder / f"{name}.messages.json", {"messages": messages})


def task_folder(agent, extension):
    def write(root, name, new=NEW):
        def edit(path):
            diff = f"<<<<<<< SEARCH\n:start_line:1\n-------\n{OLD}\n=======\n{new}\n>>>>>>> REPLACE"
            return "ask", "tool", json.dumps({"tool": "appliedDiff", "path": path, "diff": diff})

        def answered(path, result):
            return {
                "role": "user",
                "content": [
                    {"type": "text", "text": f"[apply_diff for '{path}'] Result:"},
                    {"type": "text", "text": result},
                ],
            }

        rows = [
            ("say", "text", PROMPT),
            edit("src/failed.py"),
            edit("src/cart.py"),
            ("ask", "command", "make test"),
            ("say", "completion_result", REPLY),
        ]
        folder = Path(user_folders("Code")[0], "globalStorage", extension, "tasks", name)
        save(folder / "history_item.json", {"workspace": str(root)})
        history = [
            answered("src/failed.py", "The user denied this operation."),
            answered("src/cart.py", "Changes applied."),
        ]
        save(folder / "api_conversation_history.json", history)
        return f"{agent}:{name}", save(
            folder / "ui_messages.json", [{"ts": MS, "type": t, t: k, "text": x} for t, k, x in rows]
        )

    return write


def gemini_cli(root, name, new=NEW):
    calls = [
        {
            "name": "replace",
            "status": "error",
            "args": {"file_path": "src/failed.py", "old_string": "a", "new_string": "b"},
        },
        {
            "name": "replace",
            "status": "success",
            "args": {"file_path": "src/cart.py", "old_string": OLD, "new_string": new},
        },
        {"name": "run_shell_command", "status": "success", "args": {"command": "make test"}},
    ]
    records = [
        {"sessionId": name, "startTime": STAMP},
        {"id": "1", "timestamp": STAMP, "type": "user", "content": [{"text": PROMPT}]},
        {"id": "2", "timestamp": STAMP, "type": "gemini", "content": ""},
        {"id": "2", "timestamp": STAMP, "type": "gemini", "content": "", "toolCalls": calls},
        {"id": "3", "timestamp": STAMP, "type": "gemini", "content": "Taken back"},
        {"$rewindTo": "3"},
        {"id": "4", "timestamp": STAMP, "type": "gemini", "content": REPLY},
    ]
    path = save(Path.home() / f".gemini/tmp/shop/chats/session-{name}.jsonl", records)
    (path.parents[1] / ".project_root").write_text(str(root))
    return f"gemini-cli:{name}", path


def _opencode_messages(new):
    def called(tool, arguments, status="completed"):
        return {"type": "tool", "tool": tool, "state": {"status": status, "input": arguments, "output": "ok"}}

    parts = [
        called("edit", {"filePath": "src/failed.py", "oldString": "a", "newString": "b"}, "error"),
        called("edit", {"filePath": "src/cart.py", "oldString": OLD, "newString": new}),
        called("bash", {"command": "make test"}),
        {"type": "text", "text": REPLY},
    ]
    typed = [
        {"type": "text", "text": PROMPT},
        {"type": "text", "text": "Called the Read tool", "synthetic": True},
    ]
    return [
        ({"role": role, "time": {"created": MS}}, said)
        for role, said in (("user", typed), ("assistant", parts))
    ]


def opencode_database(program, session, messages):
    path = Path.home() / f".local/share/{program}/{program}.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    name = session["id"]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            """CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, title, time_created,
            time_updated);
            CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
            CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, data)"""
        )
        about = name, session.get("parentID"), session["directory"], session.get("title"), MS, MS
        database.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?)", about)
        for n, (info, parts) in enumerate(messages):
            database.execute(
                "INSERT INTO message VALUES (?, ?, ?, ?)", (f"{name}{n}", name, n, json.dumps(info))
            )
            rows = [(f"{m:04}", f"{name}{n}", name, json.dumps(part)) for m, part in enumerate(parts)]
            database.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", rows)
    return f"{program}:{name}", path


def opencode(program):
    return lambda root, name, new=NEW: opencode_database(
        program, {"id": name, "directory": str(root)}, _opencode_messages(new)
    )


def opencode_files(root, name, new=NEW):
    storage = Path.home() / ".local/share/opencode/storage"
    for n, (info, parts) in enumerate(_opencode_messages(new)):
        path = save(storage / f"message/{name}/{name}{n}.json", info)
        for m, part in enumerate(parts):
            save(storage / f"part/{name}{n}/{m}.json", part)
    save(storage / f"session/project/{name}.json", {"id": name, "directory": str(root)})
    return f"opencode:{name}", path


def windsurf(root, name, new=NEW):
    def changed(file, answer):
        path = (root / file).as_uri()
        return "code_action", {
            "path": path,
            "original_content": OLD,
            "new_content": new,
            "acknowledgement_type": answer,
        }

    steps = [
        ("user_input", {"user_response": PROMPT}),
        changed("src/failed.py", "ACKNOWLEDGEMENT_TYPE_REJECT"),
        changed("src/cart.py", "ACKNOWLEDGEMENT_TYPE_ACCEPT"),
        ("run_command", {"command": "make test", "cwd": str(root), "exit_code": 0}),
        ("planner_response", {"response": REPLY}),
    ]
    path = save(
        Path.home() / f".windsurf/transcripts/{name}.jsonl",
        [{"type": k, "status": "done", k: v} for k, v in steps],
    )
    return f"windsurf:{name}", path


def antigravity_steps(name, steps, file="transcript_full.jsonl"):
    """Number the steps in order. A None is a step that was never written."""
    records = [
        {"step_index": index, "source": "MODEL", "status": "DONE", "created_at": STAMP} | step
        for index, step in enumerate(steps)
        if step
    ]
    path = Path.home() / f".gemini/antigravity-cli/brain/{name}/.system_generated/logs/{file}"
    return f"antigravity:{name}", save(path, records)


def antigravity_prompt(text, metadata="The current local time is: 2026-03-02T09:00:00Z."):
    content = (
        f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\n{metadata}\n</ADDITIONAL_METADATA>"
    )
    return {"type": "USER_INPUT", "source": "USER_EXPLICIT", "content": content}


def antigravity_call(tool, **arguments):
    return {"type": "PLANNER_RESPONSE", "tool_calls": [{"name": tool, "args": arguments}]}


def antigravity_result(text="", **fields):
    return {"type": "GENERIC", "content": f"Created At: {STAMP}\nCompleted At: {STAMP}\n{text}", **fields}


def antigravity(root, name, new=NEW):
    def replaced(file):
        return antigravity_call(
            "replace_file_content", TargetFile=str(root / file), TargetContent=OLD, ReplacementContent=new
        )

    steps = [
        antigravity_prompt(PROMPT),
        replaced("src/failed.py"),
        antigravity_result(status="ERROR"),
        replaced("src/cart.py"),
        antigravity_result("The following changes were made"),
        antigravity_call("run_command", CommandLine="make test", Cwd=str(root)),
        antigravity_result("The command completed successfully.\nOutput:\nok"),
        {"type": "PLANNER_RESPONSE", "content": REPLY},
    ]
    return antigravity_steps(name, steps)


WRITERS = {
    "cursor-editor": cursor_editor,
    "cursor-chat-tabs": cursor_chat_tabs,
    "cursor-cli": cursor_cli,
    "cursor-transcripts": cursor_transcripts,
    "claude-code": claude_code,
    "codex": codex,
    "copilot-vscode": copilot_vscode,
    "copilot-cli": copilot_cli,
    "cline": cline,
    "opencode": opencode("opencode"),
    "kilo": opencode("kilo"),
    "cline-tasks": task_folder("cline", "saoudrizwan.claude-dev"),
    "roo-tasks": task_folder("roo", "rooveterinaryinc.roo-cline"),
    "kilo-tasks": task_folder("kilo", "kilocode.kilo-code"),
    "opencode-files": opencode_files,
    "gemini-cli": gemini_cli,
    "antigravity": antigravity,
    "windsurf": windsurf,
}
