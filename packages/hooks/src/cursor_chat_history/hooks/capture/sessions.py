"""Which conversations a command is run by, as agents tell their shells."""

import os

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


def conversations_in_environment() -> list[str]:
    sessions = {name: os.environ[name] for name in _ID_PREFIXES if os.environ.get(name)}
    if _COPILOT_VARIABLE in sessions and not is_copilot_session(sessions[_COPILOT_VARIABLE]):
        del sessions[_COPILOT_VARIABLE]
    return [_ID_PREFIXES[name] + session for name, session in sessions.items()]


def is_copilot_session(session: str) -> bool:
    """A subagent's shell is given an id under which Copilot records nothing, not even the subagent."""
    folder = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return os.path.isdir(os.path.join(folder, "session-state", session))
