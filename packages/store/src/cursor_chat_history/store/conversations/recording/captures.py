"""What hooks report as it happens, often before the agent has saved anything itself."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import func, update

from cursor_chat_history.store.changes.log import CONVERSATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.finding import key_of
from cursor_chat_history.store.conversations.recording.contents import StoredEdit, stored_edit
from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.conversations.recording.files import FileKeys, list_files
from cursor_chat_history.store.conversations.recording.messages import edit_columns
from cursor_chat_history.store.conversations.recording.private_files import PrivateFiles
from cursor_chat_history.store.conversations.recording.repeated_edits import drop_repeated_edits
from cursor_chat_history.store.conversations.recording.rows import add_conversation
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.search_index import index_conversations
from cursor_chat_history.store.database.sql import as_json
from cursor_chat_history.store.database.tables import conversations as tables
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.exclusions.admission import Admission
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.times.instants import to_ms
from cursor_chat_history.store.transcript import Edit

_REDELIVERY_MS = 60_000


@dataclass(slots=True, kw_only=True)
class Capture:
    conversation_id: str
    agent: str
    event: str
    time: datetime
    workspace: str | None = None
    project_root: str | None = None
    visited: Sequence[str] = ()
    edits: Sequence[Edit] = ()
    ends_turn: bool = False
    closing_words: str | None = None
    made_commit: str | None = None
    is_copy: bool = False
    """It comes from another store, whose rules may have hidden other lines than ours."""


def record_captures(store: Database, captures: Sequence[Capture]) -> None:
    """Record events in one transaction. Recording the same event again changes nothing."""
    private_files = PrivateFiles()
    edits = [[stored_edit(edit, private_files) for edit in capture.edits] for capture in captures]
    replies = [capture.closing_words and redact(capture.closing_words) for capture in captures]
    with write(store) as writing:
        admission = Admission(writing)
        for capture, own_edits, reply in zip(captures, edits, replies, strict=True):
            edited = [edit.path for edit in capture.edits]
            places = [capture.workspace, capture.project_root, *capture.visited, *edited]
            if admission.admits(capture.conversation_id, places):
                _write(writing, capture, own_edits, reply)


def _write(writing: Writing, capture: Capture, edits: list[StoredEdit], reply: str | None) -> None:
    time = to_ms(capture.time)
    key = key_of(writing, capture.conversation_id)
    if key is None:
        key = add_conversation(writing, capture.conversation_id, capture.agent, time)
        index_conversations(writing, [key])
    _note_event(writing, key, capture)
    if capture.ends_turn:
        writing.change(tables.Conversation, key, turn_ended_at=time, closing_words=reply)
    files = FileKeys(writing)
    for edit in edits:
        add_hooked_edit(writing, files, key, edit, time, is_copy=capture.is_copy)
    workspace_key = files[capture.workspace] if capture.workspace else None
    if capture.made_commit:
        add_hooked_claim(writing, key, capture.made_commit, workspace_key, time)
    drop_repeated_edits(writing, key)
    list_files(writing, Extent.whole(key), [(workspace_key, "workspace")] if workspace_key else [])
    log_changes(writing, [Change(CONVERSATION, key, since=time)])


def _note_event(writing: Writing, key: int, capture: Capture) -> None:
    row = tables.Conversation
    project = capture.project_root or capture.workspace
    noting = update(row).filter_by(key=key)
    noting = noting.values(
        last_hook_event=capture.event,
        workspace_root=func.coalesce(row.workspace_root, capture.workspace),
        project_name=func.coalesce(row.project_name, project and posixpath.basename(project)),
    )
    if capture.edits or capture.ends_turn:
        noting = noting.values(updated_at=func.max(row.updated_at, to_ms(capture.time)))
    writing.run(noting)


def _was_delivered(writing: Writing, key: int, file_key: int, edit: StoredEdit, time: int) -> bool:
    return writing.exists(
        """SELECT 1
        FROM edits
        WHERE conversation_key = :key AND file_key = :file AND time BETWEEN :time - :slack AND :time + :slack
        AND added = :added AND json(added_checksums) = json(:added_checksums)
        AND removed = :removed AND json(removed_checksums) = json(:removed_checksums)""",
        key=key,
        file=file_key,
        time=time,
        slack=_REDELIVERY_MS,
        added=edit.added.text,
        added_checksums=as_json(edit.added.checksums),
        removed=edit.removed.text,
        removed_checksums=as_json(edit.removed.checksums),
    )


def _has_original(writing: Writing, key: int, edit: StoredEdit, time: int) -> bool:
    return writing.exists(
        """SELECT 1 FROM edits CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND time = :time AND name = :name""",
        key=key,
        time=time,
        name=posixpath.basename(edit.location),
    )


def add_hooked_edit(
    writing: Writing, files: FileKeys, key: int, edit: StoredEdit, time: int, *, is_copy: bool
) -> bool:
    """Returns whether it was new."""
    if is_copy and _has_original(writing, key, edit, time):
        return False
    if _was_delivered(writing, key, files[edit.location], edit, time):
        return False
    writing.add(tables.Edit, conversation_key=key, time=time, undated=False, **edit_columns(edit, files))
    return True


def add_hooked_claim(writing: Writing, key: int, commit_hash: str, folder_key: int | None, time: int) -> bool:
    """Returns whether it was new."""
    query = "SELECT 1 FROM commit_claims WHERE hash = :hash AND conversation_key = :key"
    if writing.exists(query, hash=commit_hash, key=key):
        return False
    writing.add(
        tables.CommitClaim,
        conversation_key=key,
        folder_key=folder_key,
        started_at=time,
        ended_at=time,
        hash=commit_hash,
    )
    return True
