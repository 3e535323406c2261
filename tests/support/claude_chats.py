"""Claude Code transcripts in their true shape, written where Claude Code keeps them."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

MORNING = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


def after(**delta):
    return MORNING + timedelta(**delta)


class ClaudeChat:
    """Each call appends to the transcript and moves the chat's clock on by a second a record."""

    def __init__(self, cwd, session=None, at=MORNING, subagent=None):
        self.cwd, self.now, self.subagent = Path(cwd), at, subagent
        self.session = session or str(uuid.uuid4())
        self.id = f"claude-code:{self.session}"
        folder = Path.home() / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        name = f"{self.session}/subagents/agent-{subagent}" if subagent else self.session
        self.file = folder / f"{name}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.last = str(uuid.uuid4())
        """The next record's parent. Set it to an earlier value to rewind."""

    def at(self, time):
        self.now = time
        return self

    def append(self, record):
        with self.file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
        return self

    def record(self, role, content, stop_reason=None, **extra):
        self.now += timedelta(seconds=1)
        parent, self.last = self.last, str(uuid.uuid4())
        envelope = {
            "type": role,
            "uuid": self.last,
            "parentUuid": parent,
            "sessionId": self.session,
            "timestamp": self.now.isoformat().replace("+00:00", "Z"),
            "cwd": str(self.cwd),
            "gitBranch": "main",
            "isSidechain": bool(self.subagent),
            "message": {"role": role, "content": content, "stop_reason": stop_reason},
        }
        return self.append(envelope | ({"agentId": self.subagent} if self.subagent else {}) | extra)

    def title(self, title):
        return self.append({"type": "ai-title", "aiTitle": title, "sessionId": self.session})

    def prompt(self, text):
        return self.record("user", text)

    def queue(self, operation, content=None):
        """A record of the queue in which prompts wait while the agent works."""
        self.now += timedelta(seconds=1)
        record = {"type": "queue-operation", "operation": operation, "timestamp": self.now.isoformat()}
        return self.append(record | ({"content": content} if content else {}))

    def mid_turn(self, text, **extra):
        attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": text, **extra}
        return self.record("attachment", None, message=None, attachment=attachment)

    def say(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def finish(self, text):
        return self.record("assistant", [{"type": "text", "text": text}], stop_reason="end_turn")

    def tool(self, name, arguments, result="ok", failed=False, **extra):
        call = f"toolu_{uuid.uuid4().hex}"
        self.record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        answer = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
        return self.record("user", [answer], **extra)

    def edit(self, name, old, new, failed=False):
        arguments = {"file_path": str(self.cwd / name), "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, failed=failed)

    def refused(self, name, arguments, reason=""):
        said = f" To tell you how to proceed, the user said:\n{reason}" if reason else ""
        result = f"The user doesn't want to proceed with this tool use. The tool use was rejected.{said}"
        return self.tool(name, arguments, result, failed=True)

    def write(self, name, content):
        return self.tool("Write", {"file_path": str(self.cwd / name), "content": content})

    def make(self, name, content):
        """Write the file for real, too."""
        (self.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (self.cwd / name).write_text(content, encoding="utf-8")
        return self.write(name, content)

    def read(self, name):
        return self.tool("Read", {"file_path": str(self.cwd / name)})

    def shell(self, command, output="", failed=False):
        return self.tool("Bash", {"command": command}, output, failed)
