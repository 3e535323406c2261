"""`link capture-hook`: leave a note or look up a reason, answer the agent, and never fail it.

This runs inside other people's editors, on every edit. It imports only the lightest of the standard library,
and keeps away from argument parsers, whose exit status of 2 means "block" to Cursor and Claude Code.
"""

import json
import os
import sys

from cursor_chat_history.store.hook_inbox import leave_note, mark_fired
from cursor_chat_history.store.paths import log_fault

MAX_PAYLOAD_BYTES = 32 * 2**20

GIT_EVENTS = ("post-commit", "post-merge", "post-rewrite")
_EDIT_EVENTS = ("afterFileEdit", "PostToolUse")
_TURN_END_EVENTS = (
    *("stop", "Stop", "sessionEnd", "SessionEnd", "AfterAgent", "agentStop", "session.idle"),
    "post_cascade_response_with_transcript",
)

READ_EVENTS = {
    "cursor": ("postToolUse", "Read"),
    "claude-code": ("PostToolUse", "Read"),
    "codex": ("PostToolUse", "Bash"),
    "gemini-cli": ("AfterTool", "read_file"),
    "copilot": ("postToolUse", "view"),
    "opencode": ("tool.execute.after", "read"),
}
"""The event and the tool after which each agent may be told why some lines are so."""
TOOLS_THAT_READ_FIRST = {"cursor": "Write"}
"""The tool that fires a read's event before its own, under the same id, though the model read nothing."""
COMPACTION_EVENTS = {
    "cursor": ("preCompact", None),
    "claude-code": ("SessionStart", "compact"),
    "codex": ("SessionStart", "compact"),
    "gemini-cli": ("PreCompress", "manual"),  # `auto` is sent before every turn, compressed or not
    "copilot": ("preCompact", None),
    "opencode": ("session.compacted", None),
}
"""The event, and its cause if only one counts, by which each agent says that it has summed up its context."""
# Their payloads do not tell them from Claude Code, so their hooks are given `--agent`.
_NAMED_AGENTS = ("codex", "gemini-cli", "opencode", "copilot")
_KEPT_FIELDS = (
    *("conversation_id", "session_id", "sessionId", "trajectory_id", "workspace_roots", "cwd"),
    *("file_path", "edits", "tool_name", "tool_input", "tool_response", "last_assistant_message", "reason"),
)

OPENCODE_SESSION_VARIABLE = "CURSOR_CHAT_HISTORY_OPENCODE_SESSION"
"""Tells a shell which session runs it. OpenCode has no such variable, so our plugin sets this."""

_COPILOT_VARIABLE = "COPILOT_AGENT_SESSION_ID"
_ID_PREFIXES = {
    "CURSOR_CONVERSATION_ID": "",
    "CLAUDE_CODE_SESSION_ID": "claude-code:",
    "CODEX_THREAD_ID": "codex:",
    _COPILOT_VARIABLE: "copilot:",
    OPENCODE_SESSION_VARIABLE: "opencode:",
}


class _BadPayloadError(Exception):
    """A payload cannot be read. The message gives the cause, and quotes none of it."""


def capture_hook(arguments: list[str], sync_command: list[str]) -> None:
    """Handle one event of an agent or of git. A fault is logged, and never raised.

    `sync_command` is started in the background after a commit or the end of a turn.
    """
    event = _option(arguments, "--event")
    sender = ""
    recalled = None
    try:
        _set_variables(arguments)
        text = _standard_input()
        if event in GIT_EVENTS:
            sender = "git"
            _record_event(sender, event, _git_note(event, text), sync_command)
        else:
            payload = _parsed_payload(text)
            sender = _agent_of(payload, _option(arguments, "--agent"))
            event = _event_of(payload, event)
            if _is_read(sender, event, payload):
                recalled = _recall(sender, payload)
            elif _follows_own_read(sender, event, payload):
                _take_back_note(sender, payload)
            elif _is_compaction(sender, event, payload):
                _allow_notes_again(sender, payload)
            else:
                kept = {key: payload[key] for key in _KEPT_FIELDS if key in payload}
                _record_event(sender, event, {"event": event, **kept}, sync_command)
    except _BadPayloadError as error:
        log_fault("capture-hook", str(error))
    except BaseException as error:
        log_fault("capture-hook", error)
    # Cursor wants an answer even to a payload that could not be read. Its events begin in lower case.
    may_be_cursor = not sender and event[:1].islower() and event not in GIT_EVENTS
    if recalled:
        _answer(json.dumps(_with_context(sender, event, recalled)).encode() + b"\n")
    elif sender == "cursor" or may_be_cursor:
        _answer(b'{"continue":true}\n' if event == "beforeSubmitPrompt" else b"{}\n")


def start_detached(command: list[str]) -> int:
    """Start a process that outlives the hook and holds none of its caller's pipes open. Gives its id."""
    if sys.platform == "win32":
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        nothing = subprocess.DEVNULL
        return subprocess.Popen(
            command, stdin=nothing, stdout=nothing, stderr=nothing, creationflags=flags
        ).pid
    # Importing subprocess would take longer than the rest of the hook. A group of its own keeps the agent's
    # signals away; `setsid` would too, but Pythons built for old C libraries, such as conda's, lack it.
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    return os.posix_spawn(command[0], command, os.environ, file_actions=streams, setpgroup=0)


def _option(arguments: list[str], name: str) -> str:
    words = [word for argument in arguments for word in argument.split("=", 1)]
    return words[words.index(name) + 1] if name in words[:-1] else ""


def _set_variables(arguments: list[str]) -> None:
    """Apply each `--set NAME=VALUE`, which does on Windows what our script does elsewhere."""
    for position, option in enumerate(arguments[:-1]):
        name, _, value = arguments[position + 1].partition("=")
        if option == "--set" and not os.environ.get(name):
            os.environ[name] = value


def _standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES:
        while sys.stdin.buffer.read(2**20):  # the agent would meet a broken pipe
            pass
        raise _BadPayloadError(f"the payload is larger than {MAX_PAYLOAD_BYTES >> 20} MiB")
    return data.decode(errors="replace").lstrip("\ufeff")


def _parsed_payload(text: str) -> dict[str, object]:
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
    if "sessionId" in payload and "trigger" in payload:
        return "preCompact"
    event = str(payload.get("hook_event_name") or payload.get("agent_action_name") or given)
    if event == "agentStop" and payload.get("parentAgentId"):
        return "subagentStop"  # the turn goes on
    return event


def _record_event(sender: str, event: str, note: dict[str, object], sync_command: list[str]) -> None:
    """Leave a note in the inbox and start a sync, for the events that call for each."""
    if event in (*GIT_EVENTS, *_EDIT_EVENTS, *_TURN_END_EVENTS):
        leave_note(sender, json.dumps(note).encode())
        mark_fired(sender)
    if event in (*GIT_EVENTS, *_TURN_END_EVENTS):
        start_detached(sync_command)


def _is_read(agent: str, event: str, payload: dict[str, object]) -> bool:
    return READ_EVENTS.get(agent) == (event, payload.get("tool_name") or payload.get("toolName"))


def _follows_own_read(agent: str, event: str, payload: dict[str, object]) -> bool:
    tool = TOOLS_THAT_READ_FIRST.get(agent)
    return tool is not None and (event, payload.get("tool_name")) == (READ_EVENTS[agent][0], tool)


def _take_back_note(agent: str, payload: dict[str, object]) -> None:
    from cursor_chat_history.hooks.recall.hook import take_back_note

    take_back_note(agent, payload)


def _is_compaction(agent: str, event: str, payload: dict[str, object]) -> bool:
    cause = payload.get("source") or payload.get("trigger")
    return COMPACTION_EVENTS.get(agent) in ((event, None), (event, cause))


def _allow_notes_again(agent: str, payload: dict[str, object]) -> None:
    from cursor_chat_history.hooks.recall.hook import note_compaction

    note_compaction(agent, payload)


def _recall(agent: str, payload: dict[str, object]) -> str | None:
    if agent == "copilot" and not _is_copilot_session(str(payload.get("sessionId"))):
        return None  # a subagent, whose conversation we cannot tell
    from cursor_chat_history.hooks.recall.hook import note_after_read

    return note_after_read(agent, payload)


def _with_context(agent: str, event: str, text: str) -> dict[str, object]:
    """Wrap the text in the reply that makes this agent show it to its model."""
    if agent == "cursor":
        return {"additional_context": text}
    if agent in ("copilot", "opencode"):
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _agent_of(payload: dict[str, object], named: str) -> str:
    """Tell which agent sent a payload. `named` is what `--agent` says.

    Cursor and VS Code also run other agents' hooks, so the payload has the first word.
    """
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    if "trajectory_id" in payload:
        return "windsurf"
    if "github.copilot-chat" in str(payload.get("transcript_path")).lower():
        return "copilot"
    if named in _NAMED_AGENTS:
        return named
    return "claude-code"


def _git_note(event: str, text: str) -> dict[str, object]:
    """Make the note of a git event.

    `text` is the hash and the branch as they were when the hook fired, or git's list of rewrites.
    """
    sessions = _conversations_in_environment()
    if sessions and event == "post-commit" and _finishes_conflict():
        sessions = []
    return {"event": event, "cwd": os.getcwd(), "lines": text.splitlines(), "sessions": sessions}


def _finishes_conflict() -> bool:
    """Whether the commit just made finishes a rebase, a revert or an `am` that had stopped at a conflict.

    Git dates such a commit as new work, so only the files that it keeps meanwhile can tell.
    """
    git_dir = os.path.dirname(os.environ.get("GIT_INDEX_FILE", ".git/index"))

    def has(name: str) -> bool:
        return os.path.exists(os.path.join(git_dir, name))

    # A rebase that was asked to stop, for an edit, leaves `amend`.
    if has("rebase-apply") or (has("rebase-merge/stopped-sha") and not has("rebase-merge/amend")):
        return True
    if not has("COMMIT_EDITMSG"):
        return False
    with open(os.path.join(git_dir, "COMMIT_EDITMSG"), "rb") as message:
        return b"\n# Conflicts:\n" in message.read(2**16)


def _answer(reply: bytes) -> None:
    try:
        os.write(1, reply)
    except OSError:
        return


def _conversations_in_environment() -> list[str]:
    """List the conversations that this command is run by, as agents tell their shells."""
    sessions = {name: os.environ[name] for name in _ID_PREFIXES if os.environ.get(name)}
    if _COPILOT_VARIABLE in sessions and not _is_copilot_session(sessions[_COPILOT_VARIABLE]):
        del sessions[_COPILOT_VARIABLE]
    return [_ID_PREFIXES[name] + session for name, session in sessions.items()]


def _is_copilot_session(session: str) -> bool:
    """Whether Copilot has a record of the session with this id.

    A subagent's shell is given an id under which Copilot records nothing, not even the subagent.
    """
    folder = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return os.path.isdir(os.path.join(folder, "session-state", session))
