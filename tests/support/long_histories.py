"""A conversation of any number of turns, saved over whatever the agent had, in each reader's format.

In every turn the user asks, the agent writes `src/<word>.py`, and it replies.
"""

import hashlib
import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.readers import Report
from cursor_chat_history.readers.locations import user_folders
from support import cursor_chats as cursor
from support.agent_histories import (
    MS,
    antigravity_call,
    antigravity_prompt,
    antigravity_steps,
    codex_rollout,
    opencode_database,
    save,
    vscode_window,
)
from support.claude_chats import MORNING, ClaudeChat, after
from support.code import rates

NAME = "long-chat"


class Turn(NamedTuple):
    word: str
    minute: int
    prompt: str
    reply: str

    @property
    def path(self):
        return f"src/{self.word}.py"

    @property
    def code(self):
        return rates(self.word, 3)

    def at(self, second=0):
        return after(minutes=self.minute, seconds=second)

    def ms(self, second=0):
        return int(self.at(second).timestamp() * 1000)


def _bubbles(root, turns):
    for turn in turns:
        steps = (
            cursor.user(turn.prompt),
            cursor.replace(root / turn.path, "", turn.code),
            cursor.reply(turn.reply),
        )
        for second, step in enumerate(steps):
            yield step | {"createdAt": turn.at(second).isoformat()}


def cursor_editor(root, turns):
    rows = cursor.chat(NAME, list(_bubbles(root, turns)), root)
    path = cursor.put({})
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM cursorDiskKV")
    cursor.put(rows)
    return NAME


def cursor_chat_tabs(root, turns):
    composer = {"composerId": NAME, "createdAt": MS, "conversation": list(_bubbles(root, turns))}
    cursor.window(NAME, {"folder": root.as_uri()}, {"composer.composerData": {"allComposers": [composer]}})
    return NAME


def _write_arguments(root, turn):
    return {"path": str(root / turn.path), "contents": turn.code}


def cursor_transcripts(root, turns):
    records = []
    for turn in turns:
        for role, block in (
            ("user", {"type": "text", "text": f"<user_query>{turn.prompt}</user_query>"}),
            ("assistant", {"type": "tool_use", "name": "Write", "input": _write_arguments(root, turn)}),
            ("assistant", {"type": "text", "text": turn.reply}),
        ):
            records.append({"role": role, "message": {"content": [block]}})
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(root)).strip("-")
    save(Path.home() / f".cursor/projects/{slug}/agent-transcripts/{NAME}/{NAME}.jsonl", records)
    return NAME


def cursor_cli(root, turns):
    records = [{"role": "user", "content": f"<user_info>\nWorkspace Path: {root}\n</user_info>"}]
    for turn in turns:
        call = {"toolCallId": turn.word, "toolName": "Write", "args": _write_arguments(root, turn)}
        records += [
            {"role": "user", "content": f"<user_query>{turn.prompt}</user_query>"},
            {"role": "assistant", "content": [{"type": "tool-call", **call}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": turn.word, "result": "Done"}]},
            {"role": "assistant", "content": turn.reply},
        ]
    blobs = [json.dumps(record).encode() for record in records]
    tree = b"".join(b"\x0a\x20" + hashlib.sha256(blob).digest() for blob in blobs)
    meta = {"latestRootBlobId": hashlib.sha256(tree).hexdigest(), "createdAt": MS}
    path = Path.home() / f".cursor/chats/bucket/{NAME}/store.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value)")
        rows = [(hashlib.sha256(blob).hexdigest(), blob) for blob in (*blobs, tree)]
        database.executemany("INSERT INTO blobs VALUES (?, ?)", rows)
        database.execute("INSERT INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))
    return NAME


def claude_code(root, turns):
    chat = ClaudeChat(root, NAME)
    chat.file.write_text("")
    for turn in turns:
        chat.at(turn.at()).prompt(turn.prompt).write(turn.path, turn.code).finish(turn.reply)
    return chat.id


def codex(root, turns):
    path = codex_rollout(NAME, root, [])
    records = [json.loads(path.read_text())]
    for turn in turns:
        change = {str(root / turn.path): {"type": "add", "content": turn.code}}
        for event in (
            {"type": "user_message", "message": turn.prompt},
            {"type": "patch_apply_end", "call_id": turn.word, "success": True, "changes": change},
            {"type": "agent_message", "message": turn.reply},
        ):
            records.append({"timestamp": turn.at().isoformat(), "type": "event_msg", "payload": event})
    save(path, records)
    return f"codex:{NAME}"


def copilot_vscode(root, turns):
    requests = []
    for turn in turns:
        edit = {
            "kind": "textEditGroup",
            "uri": {"path": str(root / turn.path)},
            "edits": [[{"text": turn.code}]],
        }
        response = [edit, {"value": turn.reply}]
        requests.append({"timestamp": turn.ms(), "message": {"text": turn.prompt}, "response": response})
    state = {"creationDate": MS, "requests": requests}
    save(vscode_window(root) / f"chatSessions/{NAME}.jsonl", [{"kind": 0, "v": state}])
    return f"copilot:{NAME}"


def copilot_cli(root, turns):
    events = [("session.start", {"context": {"cwd": str(root)}}, MORNING)]
    for turn in turns:
        arguments = {"path": turn.path, "file_text": turn.code}
        events += [
            ("user.message", {"content": turn.prompt}, turn.at()),
            (
                "tool.execution_start",
                {"toolCallId": "1", "toolName": "create", "arguments": arguments},
                turn.at(1),
            ),
            ("tool.execution_complete", {"toolCallId": "1", "success": True}, turn.at(1)),
            ("assistant.message", {"content": turn.reply}, turn.at(2)),
        ]
    records = [{"type": kind, "data": data, "timestamp": time.isoformat()} for kind, data, time in events]
    save(Path.home() / f".copilot/session-state/{NAME}/events.jsonl", records)
    return f"copilot:{NAME}"


def cline(root, turns):
    messages = []
    for turn in turns:
        arguments = {"path": turn.path, "new_text": turn.code}
        for role, block in (
            ("user", {"type": "text", "text": turn.prompt}),
            ("assistant", {"type": "tool_use", "id": "1", "name": "editor", "input": arguments}),
            ("user", {"type": "tool_result", "tool_use_id": "1", "content": "ok"}),
            ("assistant", {"type": "text", "text": turn.reply}),
        ):
            messages.append({"role": role, "ts": turn.ms(), "content": [block]})
    folder = Path.home() / ".cline/data/sessions" / NAME
    save(folder / f"{NAME}.json", {"cwd": str(root), "started_at": MORNING.isoformat()})
    save(folder / f"{NAME}.messages.json", {"messages": messages})
    return f"cline:{NAME}"


def task_folder(agent, extension):
    def write(root, turns):
        rows = []
        for turn in turns:
            tool = json.dumps({"tool": "newFileCreated", "path": turn.path, "content": turn.code})
            for kind, text in (("user_feedback", turn.prompt), ("tool", tool), ("text", turn.reply)):
                rows.append({"ts": turn.ms(), "type": "say", "say": kind, "text": text})
        folder = Path(user_folders("Code")[0], "globalStorage", extension, "tasks", NAME)
        save(folder / "history_item.json", {"workspace": str(root)})
        save(folder / "ui_messages.json", rows)
        return f"{agent}:{NAME}"

    return write


def gemini_cli(root, turns):
    records = [{"sessionId": NAME, "startTime": MORNING.isoformat()}]
    for turn in turns:
        call = {
            "name": "write_file",
            "status": "success",
            "args": {"file_path": turn.path, "content": turn.code},
        }
        for second, record in enumerate(
            (
                {"type": "user", "content": turn.prompt},
                {"type": "gemini", "toolCalls": [call]},
                {"type": "gemini", "content": turn.reply},
            )
        ):
            records.append({"id": f"{turn.word}{second}", "timestamp": turn.at(second).isoformat(), **record})
    path = save(Path.home() / f".gemini/tmp/shop/chats/session-{NAME}.jsonl", records)
    (path.parents[1] / ".project_root").write_text(str(root))
    return f"gemini-cli:{NAME}"


def _opencode_messages(turns):
    for turn in turns:
        state = {"status": "completed", "input": {"filePath": turn.path, "content": turn.code}}
        answer = [{"type": "tool", "tool": "write", "state": state}, {"type": "text", "text": turn.reply}]
        yield {"role": "user", "time": {"created": turn.ms()}}, [{"type": "text", "text": turn.prompt}]
        yield {"role": "assistant", "time": {"created": turn.ms(1)}}, answer


def opencode(program):
    def write(root, turns):
        (Path.home() / f".local/share/{program}/{program}.db").unlink(missing_ok=True)
        session = {"id": NAME, "directory": str(root), "title": " ".join(turn.word for turn in turns)}
        return opencode_database(program, session, _opencode_messages(turns))[0]

    return write


def opencode_files(root, turns):
    storage = Path.home() / ".local/share/opencode/storage"
    shutil.rmtree(storage, ignore_errors=True)
    for n, (info, parts) in enumerate(_opencode_messages(turns)):
        save(storage / f"message/{NAME}/{n:03}.json", info)
        for m, part in enumerate(parts):
            save(storage / f"part/{n:03}/{m}.json", part)
    save(storage / f"session/project/{NAME}.json", {"directory": str(root), "time": {"created": MS}})
    return f"opencode:{NAME}"


def windsurf(root, turns):
    records = []
    for turn in turns:
        for kind, step in (
            ("user_input", {"user_response": turn.prompt}),
            ("code_action", {"path": str(root / turn.path), "new_content": turn.code}),
            ("planner_response", {"response": turn.reply}),
        ):
            records.append({"type": kind, "status": "done", kind: step})
    save(Path.home() / f".windsurf/transcripts/{NAME}.jsonl", records)
    return f"windsurf:{NAME}"


def antigravity(root, turns):
    steps = []
    for turn in turns:
        said = (
            antigravity_prompt(turn.prompt),
            antigravity_call("write_to_file", TargetFile=str(root / turn.path), CodeContent=turn.code),
            {"type": "CODE_ACTION", "content": "Created file"},
            {"type": "PLANNER_RESPONSE", "content": turn.reply},
        )
        steps += [step | {"created_at": turn.at(second).isoformat()} for second, step in enumerate(said)]
    return antigravity_steps(NAME, steps)[0]


_WRITERS = {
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


def save_history(reader, root, turns, saved_at):
    """Returns the conversation's id. Its files get that time, which is all that some sources have."""
    conversation_id = _WRITERS[reader.name](root, turns)
    for file in reader.files(Report()):
        os.utime(file.path, (saved_at.timestamp(), saved_at.timestamp()))
    return conversation_id
