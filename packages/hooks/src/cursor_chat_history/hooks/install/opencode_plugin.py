"""The module that tells our hook when a turn of OpenCode ends."""

import json
import re

from cursor_chat_history.hooks.capture.sessions import OPENCODE_SESSION_VARIABLE
from cursor_chat_history.hooks.hosts.declarations import TIMEOUT_SECONDS
from cursor_chat_history.hooks.install.program import NAME, Program

_PROGRAM_LINE = re.compile(r'^const program = ("(?:[^"\\]|\\["\\]|\\u[0-9a-f]{4})*")', re.MULTILINE)


def plugin_text(program: Program) -> str:
    return f"""// Written by {NAME}, and removed by its `uninstall`. It never fails its host.
import {{ spawnSync }} from "node:child_process"

const program = {json.dumps(program.path)}
const variables = {json.dumps(program.environment)}

export const CursorChatHistory = async ({{ directory }}) => {{
  const subagents = new Set()
  return {{
    // Lets the git hook tell which conversation has made a commit.
    "shell.env": async ({{ sessionID }}, output) => {{
      if (sessionID) output.env.{OPENCODE_SESSION_VARIABLE} = sessionID
    }},
    event: async ({{ event }}) => {{
      const {{ info, sessionID }} = event.properties ?? {{}}
      if (event.type.startsWith("session.") && info?.parentID) subagents.add(info.id)
      if (event.type !== "session.idle" || subagents.has(sessionID)) return
      // It is waited for, since `opencode run` exits as soon as the turn has ended.
      spawnSync(program, ["link", "capture-hook", "--agent", "opencode"], {{
        input: JSON.stringify({{ hook_event_name: event.type, session_id: sessionID, cwd: directory }}),
        env: {{ ...variables, ...process.env }},
        stdio: ["pipe", "ignore", "ignore"],
        timeout: {TIMEOUT_SECONDS * 1000},
        windowsHide: true,
      }})
    }},
  }}
}}
"""


def program_named_in_plugin(text: str) -> str | None:
    found = _PROGRAM_LINE.search(text)
    return json.loads(found[1]) if found else None
