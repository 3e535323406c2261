"""A note from the inbox, reduced to what the store needs."""

from dataclasses import dataclass
from datetime import datetime

from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.git.checkouts import Checkout, Checkouts
from cursor_chat_history.readers.hook_notes import AgentNote, GitNote, read_note
from cursor_chat_history.store.recording.captures import Capture
from cursor_chat_history.store.schema.instants import from_ms


@dataclass(frozen=True)
class GitEvent:
    checkout: Checkout
    commits: list[str]
    branch: str | None
    rewrites: list[tuple[str, str]]
    makers: list[Capture]


def read_event(path: str, checkouts: Checkouts) -> Capture | GitEvent | None:
    """None when the event tells nothing that we keep."""
    note = read_note(path, inbox.host_of(path))
    time = from_ms(inbox.left_at_ms(path))
    if isinstance(note, GitNote):
        return _git_event(note, time, checkouts)
    return _agent_event(note, time, checkouts) if note else None


def _git_event(note: GitNote, time: datetime, checkouts: Checkouts) -> GitEvent | None:
    if not (located := checkouts.locate(note.folder or "")):
        return None
    checkout = located.checkout
    makers = [
        Capture(
            conversation_id=session,
            agent=session.partition(":")[0],
            event=note.event,
            time=time,
            workspace=checkout.top,
            project_root=checkout.main_top,
            made_commit=note.commits[0],
        )
        for session in note.made_by
    ]
    return GitEvent(checkout, note.commits, note.branch, note.rewrites, makers)


def _agent_event(note: AgentNote, time: datetime, checkouts: Checkouts) -> Capture:
    roots, edits = note.folders, note.edits
    holding = [root for root in roots if not edits or edits[0].path.startswith(f"{root}/")]
    around = checkouts.locate(edits[0].path) if edits else None
    workspace = next(iter([*holding, *([around.checkout.top] if around else []), *roots]), None)
    located = checkouts.locate(workspace) if workspace else None
    return Capture(
        conversation_id=note.conversation_id,
        agent=note.agent,
        event=note.event,
        time=time,
        workspace=workspace if note.tells_workspace else None,
        project_root=located.checkout.main_top if located else None,
        visited=[*roots, f"{around.checkout.main_top}/{around.path}"] if around else roots,
        edits=edits,
        ends_turn=note.ends_turn,
        closing_words=note.closing_words,
    )
