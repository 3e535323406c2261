"""`link capture-hook`: leave a note or look up a reason, answer the host, and never fail it.

This runs inside other people's editors, on every edit. It imports only the lightest of the standard library,
and keeps away from argument parsers, whose exit status of 2 means "block" to Cursor and Claude Code.
"""

# MERGED hooks.capture.hook: `link capture-hook`: leave a note or look up a reason, answer the host, and never fail it.
# MERGED   This runs inside other people's editors, on every edit. It imports only the lightest of the standard library,
# MERGED   and keeps away from argument parsers, whose exit status of 2 means "block" to Cursor and Claude Code.
# MERGED hooks.capture.detached: Starting a process that outlives the hook and holds none of its host's pipes open.
# MERGED hooks.capture.sessions: Which conversations a command is run by, as agents tell their shells.

import json
import os
import sys

from cursor_chat_history.store.hook_inbox import leave_note, mark_fired
from cursor_chat_history.store.paths import log_fault

MAX_PAYLOAD_BYTES = 32 * 2**20

GIT_EVENTS = ("post-commit", "post-merge", "post-rewrite")
EDIT_EVENTS = ("afterFileEdit", "PostToolUse")
TURN_ENDS = (
    *("stop", "Stop", "sessionEnd", "SessionEnd", "AfterAgent", "agentStop", "session.idle"),
    "post_cascade_response_with_transcript",
)

READS = {
    "cursor": ("postToolUse", "Read"),
    "claude-code": ("PostToolUse", "Read"),
    "codex": ("PostToolUse", "Bash"),
    "gemini-cli": ("AfterTool", "read_file"),
    "copilot": ("postToolUse", "view"),
    "opencode": ("tool.execute.after", "read"),
}
"""The event and the tool after which each host may be told why some lines are so."""
# Their payloads do not tell them from Claude Code, so their hooks are given `--agent`.
_NAMED_AGENTS = ("codex", "gemini-cli", "opencode", "copilot")
_KEPT = (
    *("conversation_id", "session_id", "sessionId", "trajectory_id", "workspace_roots", "cwd"),
    *("file_path", "edits", "tool_name", "tool_input", "tool_response", "last_assistant_message"),
)

OPENCODE_SESSION_VARIABLE = "CURSOR_CHAT_HISTORY_OPENCODE_SESSION"
"""OpenCode has none of its own, so our plugin sets this."""

_COPILOT_VARIABLE = "COPILOT_AGENT_SESSION_ID"
_ID_PREFIXES = {
    "CURSOR_CONVERSATION_ID": "",
    "CLAUDE_CODE_SESSION_ID": "claude-code:",
    "CODEX_THREAD_ID": "codex:",
    _COPILOT_VARIABLE: "copilot:",
    OPENCODE_SESSION_VARIABLE: "opencode:",
}


def capture_hook(arguments: list[str], sync_command: list[str]) -> None:
    event = _option(arguments, "--event")
    host = ""
    recalled = None
    try:
        _set_variables(arguments)
        text = _standard_input()
        if event in GIT_EVENTS:
            host = "git"
            _leave(host, event, _git_note(event, text), sync_command)
        else:
            payload = _parsed(text)
            host = _host_of(payload, _option(arguments, "--agent"))
            event = _event_of(payload, event)
            if _is_read(host, event, payload):
                recalled = _recall(host, payload)
            else:
                kept = {key: payload[key] for key in _KEPT if key in payload}
                _leave(host, event, {"event": event, **kept}, sync_command)
    except _BadPayloadError as error:
        log_fault("capture-hook", str(error))
    except BaseException as error:
        log_fault("capture-hook", error)
    # Cursor wants an answer even to a payload that could not be read. Its events begin in lower case.
    may_be_cursor = not host and event[:1].islower() and event not in GIT_EVENTS
    if recalled:
        _answer(json.dumps(_with_context(host, event, recalled)).encode() + b"\n")
    elif host == "cursor" or may_be_cursor:
        _answer(b'{"continue":true}\n' if event == "beforeSubmitPrompt" else b"{}\n")


class _BadPayloadError(Exception):
    pass


def _option(arguments: list[str], name: str) -> str:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return words[words.index(name) + 1] if name in words[:-1] else ""


def _set_variables(arguments: list[str]) -> None:
    """Each `--set NAME=VALUE` does on Windows what our script does elsewhere."""
    for position, option in enumerate(arguments[:-1]):
        name, _, value = arguments[position + 1].partition("=")
        if option == "--set" and not os.environ.get(name):
            os.environ[name] = value


def _standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        while sys.stdin.buffer.read(2**20):  # the host would meet a broken pipe
            pass
        raise _BadPayloadError(f"the payload is larger than {MAX_PAYLOAD_BYTES >> 20} MiB")
    return data.decode(errors="replace").lstrip("\ufeff")


def _parsed(text: str) -> dict[str, object]:
    try:
        payload = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise _BadPayloadError(f"the payload of {len(text)} characters is not valid JSON") from None
    if not isinstance(payload, dict):
        raise _BadPayloadError("the payload is not a JSON object")
    return payload


def _event_of(payload: dict[str, object], given: str) -> str:
    if "toolName" in payload:  # Copilot CLI does not name its events
        return "postToolUse"
    event = str(payload.get("hook_event_name") or payload.get("agent_action_name") or given)
    if event == "agentStop" and payload.get("parentAgentId"):
        return "subagentStop"  # the turn goes on
    return event


def _leave(host: str, event: str, note: dict[str, object], sync_command: list[str]) -> None:
    if event in (*GIT_EVENTS, *EDIT_EVENTS, *TURN_ENDS):
        leave_note(host, json.dumps(note).encode())
        mark_fired(host)
    if event in (*GIT_EVENTS, *TURN_ENDS):
        start_detached(sync_command)


def _is_read(host: str, event: str, payload: dict[str, object]) -> bool:
    return READS.get(host) == (event, payload.get("tool_name") or payload.get("toolName"))


def _recall(host: str, payload: dict[str, object]) -> str | None:
    if host == "copilot" and not is_copilot_session(str(payload.get("sessionId"))):
        return None  # a subagent, whose conversation we cannot tell
    from cursor_chat_history.hooks.recall.hook import note_after_read

    return note_after_read(host, payload)


def _with_context(host: str, event: str, text: str) -> dict[str, object]:
    if host == "cursor":
        return {"additional_context": text}
    if host in ("copilot", "opencode"):
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _host_of(payload: dict[str, object], agent: str) -> str:
    """Cursor and VS Code also run other agents' hooks, so the payload has the first word."""
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    if "trajectory_id" in payload:
        return "windsurf"
    if "github.copilot-chat" in str(payload.get("transcript_path")).lower():
        return "copilot"
    if agent in _NAMED_AGENTS:
        return agent
    return "claude-code"


def _git_note(event: str, text: str) -> dict[str, object]:
    """`text` is the hash and the branch as they were when the hook fired, or git's list of rewrites."""
    sessions = conversations_in_environment()
    return {"event": event, "cwd": os.getcwd(), "lines": text.splitlines(), "sessions": sessions}


def _answer(reply: bytes) -> None:
    try:
        os.write(1, reply)
    except OSError:
        return


def start_detached(command: list[str]) -> int:
    if sys.platform == "win32":
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        nothing = subprocess.DEVNULL
        return subprocess.Popen(
            command, stdin=nothing, stdout=nothing, stderr=nothing, creationflags=flags
        ).pid
    # Importing subprocess would take longer than the rest of the hook. A group of its own keeps the host's
    # signals away; `setsid` would too, but Pythons built for old C libraries, such as conda's, lack it.
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    return os.posix_spawn(command[0], command, os.environ, file_actions=streams, setpgroup=0)


def conversations_in_environment() -> list[str]:
    sessions = {name: os.environ[name] for name in _ID_PREFIXES if os.environ.get(name)}
    if _COPILOT_VARIABLE in sessions and not is_copilot_session(sessions[_COPILOT_VARIABLE]):
        del sessions[_COPILOT_VARIABLE]
    return [_ID_PREFIXES[name] + session for name, session in sessions.items()]


def is_copilot_session(session: str) -> bool:
    """A subagent's shell is given an id under which Copilot records nothing, not even the subagent."""
    folder = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return os.path.isdir(os.path.join(folder, "session-state", session))
