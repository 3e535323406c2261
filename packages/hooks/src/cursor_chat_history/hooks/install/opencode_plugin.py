"""The module that tells our hook when a turn of OpenCode ends, and what it has read."""

import json
import re

from cursor_chat_history.hooks.capture.sessions import OPENCODE_SESSION_VARIABLE
from cursor_chat_history.hooks.hosts.declarations import TIMEOUT_SECONDS
from cursor_chat_history.hooks.install.program import NAME, Program

_PROGRAM_LINE = re.compile(r'^const program = ("(?:[^"\\]|\\["\\]|\\u[0-9a-f]{4})*")', re.MULTILINE)


AFTER_READ = """
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool !== "read" || typeof result?.output !== "string") return
      let session = sessionID
      while (parents.has(session)) session = parents.get(session)
      try {
        const { stdout } = tell("tool.execute.after", session, { tool_name: tool, tool_input: args }, "pipe")
        result.output += "\\n\\n" + JSON.parse(stdout).additionalContext
      } catch {} // it had nothing to say
    },"""


def plugin_text(program: Program, *, recalls: bool) -> str:
    return f"""// Written by {NAME}, and removed by its `uninstall`. It never fails its host.
import {{ spawnSync }} from "node:child_process"

const program = {json.dumps(program.path)}
const variables = {json.dumps(program.environment)}

export const CursorChatHistory = async ({{ directory }}) => {{
  const parents = new Map()
  // It is waited for, since `opencode run` exits as soon as the turn has ended.
  const tell = (event, session, fields = {{}}, output = "ignore") =>
    spawnSync(program, ["link", "capture-hook", "--agent", "opencode"], {{
      input: JSON.stringify({{ hook_event_name: event, session_id: session, cwd: directory, ...fields }}),
      env: {{ ...variables, ...process.env }},
      stdio: ["pipe", output, "ignore"],
      encoding: "utf8",
      timeout: {TIMEOUT_SECONDS * 1000},
      windowsHide: true,
    }})
  return {{
    // Lets the git hook tell which conversation has made a commit.
    "shell.env": async ({{ sessionID }}, output) => {{
      if (sessionID) output.env.{OPENCODE_SESSION_VARIABLE} = sessionID
    }},
    event: async ({{ event }}) => {{
      const {{ info, sessionID }} = event.properties ?? {{}}
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID)
      if (event.type === "session.idle" && !parents.has(sessionID)) tell(event.type, sessionID)
    }},{AFTER_READ if recalls else ""}
  }}
}}
"""


def program_named_in_plugin(text: str) -> str | None:
    found = _PROGRAM_LINE.search(text)
    return json.loads(found[1]) if found else None
