"""The notes that hooks leave in the inbox: each as it was sent, and reduced to what we keep."""

import re
from dataclasses import dataclass

import msgspec

from cursor_chat_history.readers.agents.claude_code.messages import TOOLS, add_details
from cursor_chat_history.readers.asked import is_asking_folder
from cursor_chat_history.readers.formats.files import UnreadableSourceError, absolute_path
from cursor_chat_history.readers.formats.json_records import fields_at, list_at, read_document, text_at
from cursor_chat_history.readers.tools import Call, EditTool
from cursor_chat_history.store import Edit

_HASH = re.compile(r"[0-9a-f]{40,64}")
_EDIT_EVENTS = ("afterFileEdit", "PostToolUse")
_CLOSED_BY_USER = ("window_close", "user_close")
"""A session that ends for such a reason may be empty, or have had its last turn days ago."""


@dataclass(frozen=True, kw_only=True)
class AgentNote:
    """An agent has edited a file, or ended a turn."""

    conversation_id: str
    agent: str
    event: str
    folders: list[str]
    """The folders that the agent had open, and then the one that it ran the hook in."""
    tells_workspace: bool
    """Whether one of those folders is the conversation's own."""
    edits: list[Edit]
    replacements: list[tuple[str, str]]
    """The old and new texts of Cursor's edit, which may be only the parts of lines that differ."""
    ends_turn: bool
    closing_words: str | None


@dataclass(frozen=True, kw_only=True)
class GitNote:
    """Git has made, merged or rewritten commits."""

    event: str
    folder: str | None
    commits: list[str]
    branch: str | None
    """The branch of a new commit. Other events have neither this nor `made_by`."""
    made_by: dict[str, str]
    """The conversations whose ids were in git's environment, each with its agent."""
    rewrites: list[tuple[str, str]]
    """Pairs of an old hash and the new one."""


class _RawNote(msgspec.Struct):
    """A note as the hook left it, with the agents' own field names."""

    event: str
    conversation_id: str | None = None
    session_id: str | None = None
    copilot_session_id: str | None = msgspec.field(default=None, name="sessionId")
    trajectory_id: str | None = None
    cwd: str | None = None
    workspace_roots: object = None
    file_path: str | None = None
    edits: object = None
    tool_name: str | None = None
    tool_input: object = None
    tool_response: object = None
    last_assistant_message: str | None = None
    reason: object = None
    lines: list[str] = []
    sessions: list[str] = []


_NOTE_DECODER = msgspec.json.Decoder(_RawNote)


def read_note(path: str, sender: str) -> AgentNote | GitNote | None:
    """Read a note that a hook left for an agent, or for `git`. None if it has nothing that we keep."""
    note = read_document(path, _NOTE_DECODER)
    if sender == "git":
        return _git_note(note)
    return _agent_note(note, sender)


def _git_note(note: _RawNote) -> GitNote:
    rows = [_HASH.findall(line) for line in note.lines if _HASH.match(line)]
    branches = [line.removeprefix("refs/heads/") for line in note.lines if line.startswith("refs/heads/")]
    branch = None
    made_by = {}
    if note.event == "post-commit":
        branch = next(iter(branches), None)
        if rows:
            made_by = {session: _agent_of(session) for session in note.sessions}
    return GitNote(
        event=note.event,
        folder=absolute_path(note.cwd),
        commits=[commit for row in rows for commit in row],
        branch=branch,
        made_by=made_by,
        rewrites=[(row[0], row[1]) for row in rows if len(row) > 1],
    )


def _agent_of(conversation_id: str) -> str:
    """Tell the agent from a conversation's id. Only Cursor's ids have no prefix."""
    prefix, colon, _ = conversation_id.partition(":")
    return prefix if colon else "cursor"


def _agent_note(note: _RawNote, agent: str) -> AgentNote | None:
    own_id = note.conversation_id or note.trajectory_id or note.session_id or note.copilot_session_id
    if not own_id:
        raise UnreadableSourceError("the payload names no conversation")
    named = (absolute_path(text_at(folder)) for folder in (*list_at(note.workspace_roots), note.cwd))
    folders = [folder for folder in named if folder]
    if any(map(is_asking_folder, folders)) or note.reason in _CLOSED_BY_USER:
        return None
    edits = _edits_in(note, next(iter(folders), None))
    # Hooks leave notes only for edits and for the ends of turns.
    ends_turn = note.event not in _EDIT_EVENTS
    if not edits and not ends_turn:
        return None
    return AgentNote(
        conversation_id=own_id if agent == "cursor" else f"{agent}:{own_id}",
        agent=agent,
        event=note.event,
        folders=folders,
        tells_workspace=agent != "windsurf",
        edits=edits,
        replacements=_replacements_in(note) if agent == "cursor" and edits else [],
        ends_turn=ends_turn,
        closing_words=note.last_assistant_message,
    )


def _replacements_in(note: _RawNote) -> list[tuple[str, str]]:
    changes = list_at(note.edits) or [note.tool_input]
    pairs = [(text_at(change, "old_string"), text_at(change, "new_string")) for change in changes]
    return [(old.replace("\r\n", "\n"), new.replace("\r\n", "\n")) for old, new in pairs if old or new]


def _edits_in(note: _RawNote, cwd: str | None) -> list[Edit]:
    """The edits that a note tells of, in Cursor's terms or in Claude Code's."""
    if note.event == "afterFileEdit":
        return list(EditTool()({"file_path": note.file_path, "edits": note.edits}, cwd).edits)
    call = Call.of(TOOLS, note.tool_name or "", fields_at(note.tool_input), cwd, None)
    message = call.finish()
    add_details(message, note.tool_response)
    return list(message.edits)
