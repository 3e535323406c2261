"""What hooks report as it happens, often before the agent has saved anything itself."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.recording.admission import Admission
from cursor_chat_history.store.recording.contents import stored_edit
from cursor_chat_history.store.recording.conversations import add_conversation, key_of, mark_changed
from cursor_chat_history.store.recording.files import FileKeys, list_files
from cursor_chat_history.store.recording.repeated_edits import drop_repeated_edits
from cursor_chat_history.store.schema.instants import to_ms
from cursor_chat_history.store.text.redaction import redact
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


def record_capture(transaction: Transaction, capture: Capture) -> None:
    """Recording the same event again changes nothing."""
    places = [
        capture.workspace,
        capture.project_root,
        *capture.visited,
        *(edit.path for edit in capture.edits),
    ]
    if not Admission(transaction).admits(capture.conversation_id, places):
        return
    key = key_of(transaction, capture.conversation_id) or _begin(transaction, capture)
    time, files, project = (
        to_ms(capture.time),
        FileKeys(transaction),
        capture.project_root or capture.workspace,
    )
    transaction.run(
        """UPDATE conversations SET last_hook_event = ?, workspace_root = coalesce(workspace_root, ?),
        project_name = coalesce(project_name, ?) WHERE key = ?""",
        (capture.event, capture.workspace, project and posixpath.basename(project), key),
    )
    if capture.edits or capture.ends_turn:
        transaction.run("UPDATE conversations SET updated_at = max(updated_at, ?) WHERE key = ?", (time, key))
    if capture.ends_turn:
        transaction.run(
            "UPDATE conversations SET turn_ended_at = ?, closing_words = ? WHERE key = ?",
            (time, capture.closing_words and redact(capture.closing_words), key),
        )
    for edit in capture.edits:
        stored = stored_edit(files, edit)
        transaction.run(
            f"""INSERT INTO edits (conversation_key, file_key, time, undated, action,
                added, added_checksums, removed, removed_checksums)
            SELECT ?1, ?2, ?3, 0, ?4, ?5, ?6, ?7, ?8 WHERE NOT EXISTS (
                SELECT 1 FROM edits WHERE conversation_key = ?1 AND file_key = ?2
                AND (added, added_checksums, removed, removed_checksums) = (?5, ?6, ?7, ?8)
                AND time BETWEEN ?3 - {_REDELIVERY_MS} AND ?3 + {_REDELIVERY_MS})""",
            (key, stored.file_key, time, stored.action, *stored.added, *stored.removed),
        )
    if capture.made_commit:
        transaction.run(
            """INSERT INTO commit_claims SELECT NULL, ?1, NULL, ?2, ?3, ?3, ?4, NULL
            WHERE NOT EXISTS (SELECT 1 FROM commit_claims WHERE hash = ?4 AND conversation_key = ?1)""",
            (key, capture.workspace and files[capture.workspace], time, capture.made_commit),
        )
    drop_repeated_edits(transaction, key)
    list_files(transaction, key, [(files[capture.workspace], "workspace")] if capture.workspace else [])
    mark_changed(transaction, key, time)


def _begin(transaction: Transaction, capture: Capture) -> int:
    key = add_conversation(transaction, capture.conversation_id, capture.agent, capture.time)
    transaction.run("INSERT INTO conversation_search (rowid) VALUES (?)", (key,))
    return key
