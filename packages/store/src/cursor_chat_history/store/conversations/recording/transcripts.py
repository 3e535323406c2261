"""Recording whole conversations."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from cursor_chat_history.store.changes.log import CONVERSATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.recording.archive import Archiver
from cursor_chat_history.store.conversations.recording.counts import count_columns, counts_before
from cursor_chat_history.store.conversations.recording.extents import Extent, extent_of
from cursor_chat_history.store.conversations.recording.files import FileKeys, list_files, mentions_before
from cursor_chat_history.store.conversations.recording.forks import settle_forks
from cursor_chat_history.store.conversations.recording.preparing import (
    PreparedTranscript,
    redact_new_messages,
)
from cursor_chat_history.store.conversations.recording.relabelling import relabel_prompts
from cursor_chat_history.store.conversations.recording.repeated_edits import drop_repeated_edits
from cursor_chat_history.store.conversations.recording.rows import add_conversation
from cursor_chat_history.store.conversations.recording.subagents import absorb_subagents, subagent_ids
from cursor_chat_history.store.conversations.recording.summaries import describe
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.search_index import (
    index_conversations,
    index_messages,
    unindex_conversation,
)
from cursor_chat_history.store.database.tables.conversations import Conversation, Visit
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.exclusions.admission import Admission
from cursor_chat_history.store.sources.progress import SourceEntry
from cursor_chat_history.store.sources.recording import save_entries
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.times.instants import now_ms, to_ms
from cursor_chat_history.store.transcript import Transcript

_CREATION_SLACK = timedelta(seconds=2)


@dataclass(frozen=True)
class Origin:
    """Where some transcripts were read."""

    source: str | None = None
    richness: int = 0
    """Of two sources that hold one conversation, the richer is kept."""
    entries: Sequence[SourceEntry] = ()
    """Saved with the transcripts, so that a sync can stop anywhere."""
    is_import: bool = False
    """They are another store's copies. Those may be older than ours, so they only add to what we hold."""


class _Held(NamedTuple):
    key: int
    source: str | None = None
    source_richness: int = 0
    source_missing: bool = False
    prompt_count: int = 0
    title: str | None = None
    ai_summary: str | None = None
    copy_afresh: bool = False


class _Span(NamedTuple):
    earliest: int | None
    latest: int | None


def record(store: Database, *transcripts: Transcript) -> None:
    """Add conversations, or add to them. Nothing that is held is lost, and repeating it changes nothing."""
    record_prepared(store, list(map(PreparedTranscript.of, transcripts)), Origin())


def record_prepared(store: Database, batch: Sequence[PreparedTranscript], origin: Origin) -> int:
    """Record transcripts in one transaction, and return how many had new messages."""
    for prepared in batch:
        redact_new_messages(store, prepared)
    with write(store) as writing:
        written = _write_all(writing, batch, origin)
        if origin.source:
            save_entries(writing, origin.source, origin.entries)
        new_messages = [message_range(key, first) for key, first in written.items() if first]
        index_conversations(writing, written)
        index_messages(writing, new_messages)
    return len(new_messages)


def _write_all(
    writing: Writing, batch: Sequence[PreparedTranscript], origin: Origin
) -> dict[int, int | None]:
    """Give the key of each conversation that was written, with the number of its first new message."""
    admission = Admission(writing)
    files = FileKeys(writing)
    latest = {prepared.transcript.conversation_id: prepared for prepared in batch}
    # What this batch writes is not in the index yet, so it could not be taken out again as a subagent.
    subagents = subagent_ids([prepared.transcript for prepared in latest.values()])
    written = {}
    for conversation_id, prepared in latest.items():
        if conversation_id in subagents or not admission.admits_transcript(prepared.transcript):
            continue
        held = writing.row(
            _Held,
            """SELECT key, source, source_richness, source_missing, prompt_count,
                title, ai_summary, copy_afresh
            FROM conversations
            WHERE conversation_id = :id""",
            id=conversation_id,
        )
        if not (held and _is_better_copy(held, prepared.transcript, origin)):
            key, first_new = _write(writing, files, prepared, origin, held)
            written[key] = first_new
    return written


def _is_better_copy(held: _Held, transcript: Transcript, origin: Origin) -> bool:
    """A poorer source takes over only when the richer one has lost the chat and the chat went on."""
    if held.source == origin.source or held.source_richness <= origin.richness:
        return False
    prompts = sum(
        message.role == "user" and not (message.tool or message.undone) for message in transcript.messages
    )
    return not (held.source_missing and held.prompt_count < prompts)


def _write(
    writing: Writing, files: FileKeys, prepared: PreparedTranscript, origin: Origin, known: _Held | None
) -> tuple[int, int | None]:
    transcript = prepared.transcript
    held = known or _Held(add_conversation(writing, transcript.conversation_id, transcript.agent, now_ms()))
    key = held.key
    extent = extent_of(writing, key, prepared.outlines, transcript)
    earlier_counts = counts_before(writing, extent)
    earlier_mentions = mentions_before(writing, extent)
    if known:
        unindex_conversation(writing, key)
    if known and not origin.is_import:
        relabel_prompts(writing, extent, prepared)

    archiver = Archiver(
        writing,
        files,
        extent,
        prepared,
        is_same_source=held.source == origin.source,
        copies_afresh=held.copy_afresh and not origin.is_import,
        only_adds=origin.is_import,
    )
    added = archiver.write()
    writing.change(
        Conversation,
        key,
        **describe(writing, key, prepared.title or held.title, prepared.ai_summary or held.ai_summary),
        **count_columns(writing, extent, earlier_counts),
        **_names(transcript),
        **_times(writing, extent, transcript),
        source=origin.source,
        source_richness=origin.richness,
        source_missing=False,
        format=transcript.format,
        copy_afresh=held.copy_afresh and origin.is_import,
    )
    if absorb_subagents(writing, key, transcript) or known:
        drop_repeated_edits(writing, key)
    list_files(writing, extent, _named_files(files, transcript), earlier_mentions)
    _note_visits(writing, key, transcript)
    if added.since is not None:
        log_changes(writing, [Change(CONVERSATION, key, since=added.since)])
        settle_forks(writing, extent)
    return key, added.first_new_number


def _named_files(files: FileKeys, transcript: Transcript) -> list[tuple[int, str]]:
    named = [(path, "attached") for path in transcript.relevant_files]
    named += [(path, "folder") for path in transcript.attached_folders]
    if transcript.workspace:
        named.append((transcript.workspace, "workspace"))
    return [(files[after_moves(path, transcript.moved_folders)], kind) for path, kind in named]


def _note_visits(writing: Writing, key: int, transcript: Transcript) -> None:
    # A command's word can be a secret and still look like a path, so only real folders are kept.
    visited = {after_moves(place, transcript.moved_folders) for place in transcript.other_projects}
    visited |= set(map(posixpath.dirname, visited))
    visits = [{"conversation_key": key, "location": place} for place in visited if os.path.isdir(place)]
    writing.add_all(Visit, visits, "IGNORE")


def _names(transcript: Transcript) -> dict[str, object]:
    """What a hook or an earlier reading told us stays when this one is silent."""
    workspace = transcript.workspace and after_moves(transcript.workspace, transcript.moved_folders)
    root = transcript.project_root and after_moves(transcript.project_root, transcript.moved_folders)
    names = {
        "workspace_root": workspace,
        "project_name": posixpath.basename(root or workspace or ""),
        "branch": transcript.branch and redact(transcript.branch),
        "model": transcript.model,
    }
    return {column: name for column, name in names.items() if name}


def _span(writing: Writing, extent: Extent) -> _Span:
    query = (
        "SELECT min(time) AS earliest, max(time) AS latest FROM messages WHERE id BETWEEN :first AND :last"
    )
    span = writing.only(_Span, query, first=extent.first_id, last=extent.last_id)
    if extent.is_whole:
        return span
    query = "SELECT created_at AS earliest, updated_at AS latest FROM conversations WHERE key = :key"
    held = writing.only(_Span, query, key=extent.key)
    if (held.earliest or 0) <= (span.earliest or 0) and (held.latest or 0) <= (span.latest or 0):
        return _Span(held.earliest, span.latest)
    return _span(writing, Extent.whole(extent.key))


def _times(writing: Writing, extent: Extent, transcript: Transcript) -> dict[str, object]:
    times = [time for time in _span(writing, extent) if time is not None]
    messages = transcript.messages
    if not (messages and messages[0].time and messages[-1].time):
        times += [to_ms(time) for time in (transcript.created_at, transcript.updated_at) if time]
    present = now_ms()
    updated_at = max(times, default=present)
    columns: dict[str, object] = {"created_at": min(times, default=present), "updated_at": updated_at}
    if transcript.created_at and messages and messages[0].time and not transcript.continues:
        is_fork = transcript.created_at - messages[0].time > _CREATION_SLACK
        columns["forked_at"] = to_ms(transcript.created_at) if is_fork else None
    if transcript.finished:
        columns["turn_ended_at"] = updated_at
    elif updated_at > present:
        columns["turn_ended_at"] = None  # the clock was put back, so an earlier turn seems to end later
    return columns
