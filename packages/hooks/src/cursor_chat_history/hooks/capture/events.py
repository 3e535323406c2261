"""A note from the inbox, reduced to what the store needs."""

import re
from dataclasses import dataclass
from datetime import datetime

import msgspec

from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.capture.hook import TURN_ENDS
from cursor_chat_history.hooks.formats.json_records import read_document
from cursor_chat_history.hooks.formats.loose_json import fields_at, list_at, text_at
from cursor_chat_history.hooks.formats.paths import absolute_path
from cursor_chat_history.hooks.formats.report import UnreadableSourceError
from cursor_chat_history.hooks.git.checkouts import Checkout, Checkouts
from cursor_chat_history.hooks.readers.claude_code import calls as claude_code
from cursor_chat_history.hooks.readers.tool_calls import Call, Changes
from cursor_chat_history.store.recording.captures import Capture
from cursor_chat_history.store.schema.instants import from_ms
from cursor_chat_history.store.transcript import Edit

_HASH = re.compile(r"[0-9a-f]{40,64}")


class _Note(msgspec.Struct):
    """Hosts' own field names, as the hook kept them."""

    event: str
    conversation_id: str | None = None
    session_id: str | None = None
    trajectory_id: str | None = None
    cwd: str | None = None
    workspace_roots: object = None
    file_path: str | None = None
    edits: object = None
    tool_name: str | None = None
    tool_input: object = None
    tool_response: object = None
    last_assistant_message: str | None = None
    lines: list[str] = []
    sessions: list[str] = []


_NOTE = msgspec.json.Decoder(_Note)


@dataclass(frozen=True)
class GitEvent:
    checkout: Checkout
    commits: list[str]
    branch: str | None
    rewrites: list[tuple[str, str]]
    makers: list[Capture]


def read_event(path: str, checkouts: Checkouts) -> Capture | GitEvent | None:
    """None when the event tells nothing that we keep."""
    note, host, time = read_document(path, _NOTE), inbox.host_of(path), from_ms(inbox.left_at_ms(path))
    return _git_event(note, time, checkouts) if host == "git" else _agent_event(note, host, time, checkouts)


def _git_event(note: _Note, time: datetime, checkouts: Checkouts) -> GitEvent | None:
    if not (located := checkouts.locate(absolute_path(note.cwd) or "")):
        return None
    checkout, rows = located.checkout, [_HASH.findall(line) for line in note.lines if _HASH.match(line)]
    branch = next(
        (line.removeprefix("refs/heads/") for line in note.lines if line.startswith("refs/heads/")), None
    )
    is_new = note.event == "post-commit"
    makers = [
        Capture(
            conversation_id=session,
            agent=session.partition(":")[0],
            event=note.event,
            time=time,
            workspace=checkout.top,
            project_root=checkout.main_top,
            made_commit=rows[0][0],
        )
        for session in (note.sessions if is_new and rows else ())
    ]
    rewrites = [(row[0], row[1]) for row in rows if len(row) > 1]
    return GitEvent(
        checkout, [commit for row in rows for commit in row], branch if is_new else None, rewrites, makers
    )


def _agent_event(note: _Note, host: str, time: datetime, checkouts: Checkouts) -> Capture | None:
    if not (own_id := note.conversation_id or note.trajectory_id or note.session_id):
        raise UnreadableSourceError("the payload names no conversation")
    roots = [
        root
        for named in (*list_at(note.workspace_roots), note.cwd)
        if (root := absolute_path(text_at(named)))
    ]
    edits, ends_turn = _edits(note, next(iter(roots), None)), note.event in TURN_ENDS
    if not edits and not ends_turn:
        return None
    holding = [root for root in roots if not edits or edits[0].path.startswith(f"{root}/")]
    around = checkouts.locate(edits[0].path) if edits else None
    workspace = next(iter([*holding, *([around.checkout.top] if around else []), *roots]), None)
    located = checkouts.locate(workspace) if workspace else None
    return Capture(
        conversation_id=own_id if host == "cursor" else f"{host}:{own_id}",
        agent=host,
        event=note.event,
        time=time,
        workspace=None if host == "windsurf" else workspace,
        project_root=located.checkout.main_top if located else None,
        visited=[*roots, f"{around.checkout.main_top}/{around.path}"] if around else roots,
        edits=edits,
        ends_turn=ends_turn,
        closing_words=note.last_assistant_message,
    )


def _edits(note: _Note, cwd: str | None) -> list[Edit]:
    if note.event == "afterFileEdit":
        return list(Changes()({"file_path": note.file_path, "edits": note.edits}, cwd).edits)
    call = Call.of(claude_code.TOOLS, note.tool_name or "", fields_at(note.tool_input), cwd, None)
    return list(claude_code.finish_call(call, fields_at(note.tool_response), "", False, None).edits)
