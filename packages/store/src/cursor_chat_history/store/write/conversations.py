"""Recording conversations: from agents' transcripts, and from what hooks report as it happens."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.dates import now_ms, to_ms
from cursor_chat_history.store.message_ids import message_range
from cursor_chat_history.store.paths import after_moves
from cursor_chat_history.store.read.conversations import key_of
from cursor_chat_history.store.redaction.files import PrivateFiles
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import Database, as_json, columns_of
from cursor_chat_history.store.transcript import Edit, Transcript
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.forget import Admission
from cursor_chat_history.store.write.match import MessageRange, range_covered_by
from cursor_chat_history.store.write.merge import (
    CREATION_SLACK_MS,
    Merger,
    drop_repeated_edits,
    relabel_prompts,
)
from cursor_chat_history.store.write.messages import (
    FileKeys,
    add_conversation,
    edit_columns,
    index_conversations,
    index_messages,
    mentions_before,
    unindex_conversation,
    update_file_list,
)
from cursor_chat_history.store.write.prepare import (
    PreparedTranscript,
    StoredEdit,
    redact_new_messages,
    stored_edit,
)
from cursor_chat_history.store.write.sources import SourceEntry, save_entries
from cursor_chat_history.store.write.summary import (
    absorb_subagents,
    count_columns,
    counts_before,
    describe,
    subagent_ids,
    update_forks,
)
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_REDELIVERY_MS = 60_000
"""The same edit, reported again within this time, is one event that was delivered twice."""


@dataclass(frozen=True)
class Provenance:
    """Where some transcripts were read."""

    source: str | None = None
    richness: int = 0
    """Of two sources that have one conversation, the richer is kept."""
    entries: Sequence[SourceEntry] = ()
    """Saved with the transcripts, so that a sync can stop anywhere."""
    is_import: bool = False
    """They are another store's copies. Those may be older than ours, so they only add to what is stored."""


@dataclass(slots=True, kw_only=True)
class Capture:
    """An event that a hook reported, often before the agent has saved anything itself."""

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


class _StoredConversation(NamedTuple):
    key: int
    source: str | None = None
    source_richness: int = 0
    source_missing: bool = False
    prompt_count: int = 0
    title: str | None = None
    ai_summary: str | None = None
    copy_afresh: bool = False


class _TimeSpan(NamedTuple):
    earliest: int | None
    latest: int | None


def record(store: Database, *transcripts: Transcript) -> None:
    """Add conversations, or add to them. Nothing that is stored is lost, and repeating it changes nothing."""
    record_prepared(store, list(map(PreparedTranscript.of, transcripts)), Provenance())


def record_prepared(store: Database, batch: Sequence[PreparedTranscript], origin: Provenance) -> int:
    """Record transcripts in one transaction, and return how many had new messages."""
    for prepared in batch:
        redact_new_messages(store, prepared)
    with write(store) as transaction:
        written = _write_transcripts(transaction, batch, origin)
        if origin.source:
            save_entries(transaction, origin.source, origin.entries)
        new_messages = [message_range(key, first) for key, first in written.items() if first]
        index_conversations(transaction, written)
        index_messages(transaction, new_messages)
    return len(new_messages)


def record_captures(store: Database, captures: Sequence[Capture]) -> None:
    """Record events in one transaction. Recording the same event again changes nothing."""
    private_files = PrivateFiles()
    edits = [[stored_edit(edit, private_files) for edit in capture.edits] for capture in captures]
    replies = [capture.closing_words and redact(capture.closing_words) for capture in captures]
    with write(store) as transaction:
        admission = Admission(transaction)
        for capture, own_edits, reply in zip(captures, edits, replies, strict=True):
            edited = [edit.path for edit in capture.edits]
            paths = [capture.workspace, capture.project_root, *capture.visited, *edited]
            if admission.admits(capture.conversation_id, paths):
                _write_capture(transaction, capture, own_edits, reply)


def add_hooked_edit(
    transaction: WriteTransaction, files: FileKeys, key: int, edit: StoredEdit, time: int, *, is_copy: bool
) -> bool:
    """Add an edit that a hook reported, unless it is stored. Returns whether it was new."""
    if is_copy and _has_original(transaction, key, edit, time):
        return False
    if _was_delivered(transaction, key, files[edit.location], edit, time):
        return False
    transaction.add("edits", conversation_key=key, time=time, undated=False, **edit_columns(edit, files))
    return True


def add_hooked_claim(
    transaction: WriteTransaction, key: int, commit_hash: str, folder_key: int | None, time: int
) -> bool:
    """Add a commit that the git hook gave to a conversation. Returns whether it was new."""
    query = "SELECT 1 FROM commit_claims WHERE hash = :hash AND conversation_key = :key"
    if transaction.exists(query, hash=commit_hash, key=key):
        return False
    transaction.add(
        "commit_claims",
        conversation_key=key,
        folder_key=folder_key,
        started_at=time,
        ended_at=time,
        hash=commit_hash,
    )
    return True


def _write_transcripts(
    transaction: WriteTransaction, batch: Sequence[PreparedTranscript], origin: Provenance
) -> dict[int, int | None]:
    """Write the transcripts that are admitted. Returns the number of the first new message, by key."""
    admission = Admission(transaction)
    files = FileKeys(transaction)
    latest = {prepared.transcript.conversation_id: prepared for prepared in batch}
    # What this batch writes is not in the index yet, so it could not be taken out again as a subagent.
    subagents = subagent_ids([prepared.transcript for prepared in latest.values()])
    written = {}
    for conversation_id, prepared in latest.items():
        if conversation_id in subagents or not admission.admits_transcript(prepared.transcript):
            continue
        columns = columns_of(_StoredConversation, "conversations")
        query = f"SELECT {columns} FROM conversations WHERE conversation_id = :id"
        stored = transaction.row(_StoredConversation, query, id=conversation_id)
        if not (stored and _is_better_copy(stored, prepared.transcript, origin)):
            key, first_new = _write_transcript(transaction, files, prepared, origin, stored)
            written[key] = first_new
    return written


def _is_better_copy(stored: _StoredConversation, transcript: Transcript, origin: Provenance) -> bool:
    """Whether the stored copy came from a richer source, and so stays.

    A poorer source takes over only when the richer one has lost the chat and the chat went on.
    """
    if stored.source == origin.source or stored.source_richness <= origin.richness:
        return False
    prompts = sum(
        message.role == "user" and not (message.tool or message.undone) for message in transcript.messages
    )
    return not (stored.source_missing and stored.prompt_count < prompts)


def _write_transcript(
    transaction: WriteTransaction,
    files: FileKeys,
    prepared: PreparedTranscript,
    origin: Provenance,
    known: _StoredConversation | None,
) -> tuple[int, int | None]:
    """Merge one transcript. Returns its conversation's key, and the number of its first new message."""
    transcript = prepared.transcript
    stored = known or _StoredConversation(
        add_conversation(transaction, transcript.conversation_id, transcript.agent, now_ms())
    )
    key = stored.key
    covered = range_covered_by(transaction, key, prepared.outlines, transcript)
    earlier_counts = counts_before(transaction, covered)
    earlier_mentions = mentions_before(transaction, covered)
    if known:
        unindex_conversation(transaction, key)
    if known and not origin.is_import:
        relabel_prompts(transaction, covered, prepared)

    merger = Merger(
        transaction,
        files,
        covered,
        prepared,
        is_same_source=stored.source == origin.source,
        copies_afresh=stored.copy_afresh and not origin.is_import,
        only_adds=origin.is_import,
    )
    added = merger.merge()
    transaction.change(
        "conversations",
        key,
        **describe(
            transaction, key, prepared.title or stored.title, prepared.ai_summary or stored.ai_summary
        ),
        **count_columns(transaction, covered, earlier_counts),
        **_name_columns(transcript),
        **_time_columns(transaction, covered, transcript),
        source=origin.source,
        source_richness=origin.richness,
        source_missing=False,
        format=transcript.format,
        copy_afresh=stored.copy_afresh and origin.is_import,
    )
    if absorb_subagents(transaction, key, transcript) or known:
        drop_repeated_edits(transaction, key)
    update_file_list(transaction, covered, _named_files(files, transcript), earlier_mentions)
    _note_visits(transaction, key, transcript)
    if added.since is not None:
        log_changes(transaction, [Change(CONVERSATION, key, since=added.since)])
        update_forks(transaction, covered)
    return key, added.first_new_number


def _named_files(files: FileKeys, transcript: Transcript) -> list[tuple[int, str]]:
    named = [(path, "attached") for path in transcript.relevant_files]
    named += [(path, "folder") for path in transcript.attached_folders]
    if transcript.workspace:
        named.append((transcript.workspace, "workspace"))
    return [(files[after_moves(path, transcript.moved_folders)], kind) for path, kind in named]


def _note_visits(transaction: WriteTransaction, key: int, transcript: Transcript) -> None:
    # A command's word can be a secret and still look like a path, so only real folders are kept.
    visited = {after_moves(path, transcript.moved_folders) for path in transcript.other_projects}
    visited |= set(map(posixpath.dirname, visited))
    visits = [{"conversation_key": key, "location": path} for path in visited if os.path.isdir(path)]
    transaction.add_all("visits", visits, "IGNORE")


def _name_columns(transcript: Transcript) -> dict[str, object]:
    """Give the columns that name its workspace, branch and model. Those it is silent on keep their values."""
    workspace = transcript.workspace and after_moves(transcript.workspace, transcript.moved_folders)
    root = transcript.project_root and after_moves(transcript.project_root, transcript.moved_folders)
    names = {
        "workspace_root": workspace,
        "project_name": posixpath.basename(root or workspace or ""),
        "branch": transcript.branch and redact(transcript.branch),
        "model": transcript.model,
    }
    return {column: name for column, name in names.items() if name}


def _time_columns(
    transaction: WriteTransaction, covered: MessageRange, transcript: Transcript
) -> dict[str, object]:
    times = [time for time in _time_span(transaction, covered) if time is not None]
    messages = transcript.messages
    if not (messages and messages[0].time and messages[-1].time):
        times += [to_ms(time) for time in (transcript.created_at, transcript.updated_at) if time]
    present = now_ms()
    updated_at = max(times, default=present)
    columns: dict[str, object] = {"created_at": min(times, default=present), "updated_at": updated_at}
    if transcript.created_at and messages and messages[0].time and not transcript.continues:
        is_fork = transcript.created_at - messages[0].time > timedelta(milliseconds=CREATION_SLACK_MS)
        columns["forked_at"] = to_ms(transcript.created_at) if is_fork else None
    if transcript.finished:
        columns["turn_ended_at"] = updated_at
    elif updated_at > present:
        columns["turn_ended_at"] = None  # the clock was put back, so an earlier turn seems to end later
    return columns


def _time_span(transaction: WriteTransaction, covered: MessageRange) -> _TimeSpan:
    """Give the times of a conversation's first and last messages, reading only the range if that will do."""
    query = """SELECT min(time) AS earliest, max(time) AS latest
        FROM messages WHERE id BETWEEN :first AND :last"""
    span = transaction.only(_TimeSpan, query, first=covered.first_id, last=covered.last_id)
    if covered.is_whole:
        return span
    query = "SELECT created_at AS earliest, updated_at AS latest FROM conversations WHERE key = :key"
    stored = transaction.only(_TimeSpan, query, key=covered.key)
    if (stored.earliest or 0) <= (span.earliest or 0) and (stored.latest or 0) <= (span.latest or 0):
        return _TimeSpan(stored.earliest, span.latest)
    return _time_span(transaction, MessageRange.whole(covered.key))


def _write_capture(
    transaction: WriteTransaction, capture: Capture, edits: list[StoredEdit], reply: str | None
) -> None:
    time = to_ms(capture.time)
    key = key_of(transaction, capture.conversation_id)
    if key is None:
        key = add_conversation(transaction, capture.conversation_id, capture.agent, time)
        index_conversations(transaction, [key])
    _note_event(transaction, key, capture)
    if capture.ends_turn:
        transaction.change("conversations", key, turn_ended_at=time, closing_words=reply)
    files = FileKeys(transaction)
    for edit in edits:
        add_hooked_edit(transaction, files, key, edit, time, is_copy=capture.is_copy)
    workspace_key = files[capture.workspace] if capture.workspace else None
    if capture.made_commit:
        add_hooked_claim(transaction, key, capture.made_commit, workspace_key, time)
    drop_repeated_edits(transaction, key)
    update_file_list(
        transaction, MessageRange.whole(key), [(workspace_key, "workspace")] if workspace_key else []
    )
    log_changes(transaction, [Change(CONVERSATION, key, since=time)])


def _note_event(transaction: WriteTransaction, key: int, capture: Capture) -> None:
    project = capture.project_root or capture.workspace
    transaction.run(
        """UPDATE conversations
        SET last_hook_event = :event,
            workspace_root = coalesce(workspace_root, :workspace),
            project_name = coalesce(project_name, :project),
            updated_at = max(updated_at, coalesce(:worked_at, updated_at))
        WHERE key = :key""",
        event=capture.event,
        workspace=capture.workspace,
        project=project and posixpath.basename(project),
        worked_at=to_ms(capture.time) if capture.edits or capture.ends_turn else None,
        key=key,
    )


def _was_delivered(
    transaction: WriteTransaction, key: int, file_key: int, edit: StoredEdit, time: int
) -> bool:
    return transaction.exists(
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


def _has_original(transaction: WriteTransaction, key: int, edit: StoredEdit, time: int) -> bool:
    """Whether the edit that this one was copied from is stored, however differently it was redacted."""
    return transaction.exists(
        """SELECT 1 FROM edits CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND time = :time AND name = :name""",
        key=key,
        time=time,
        name=posixpath.basename(edit.location),
    )
