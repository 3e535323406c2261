"""Recording whole conversations."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.recording.admission import Admission
from cursor_chat_history.store.recording.archive import Archiver, Reading
from cursor_chat_history.store.recording.echoes import Echoes
from cursor_chat_history.store.recording.files import FileKeys, after_moves, list_files
from cursor_chat_history.store.recording.forks import settle_forks
from cursor_chat_history.store.recording.messages import delete_messages
from cursor_chat_history.store.recording.repeated_edits import drop_repeated_edits
from cursor_chat_history.store.recording.summaries import describe, given_title
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.message_ids import message_range
from cursor_chat_history.store.text.redaction import redact, storable
from cursor_chat_history.store.transcript import Transcript

_INDEXED = "title, ai_summary, searchable_text, extra_terms"


class _Held(NamedTuple):
    key: int
    source: str | None
    title: str | None
    ai_summary: str | None
    copy_afresh: bool


def record(store: Store, *transcripts: Transcript) -> None:
    """Add conversations, or add to them. Nothing that is held is lost, and repeating it changes nothing."""
    with store.writing() as transaction:
        index(transaction, write_conversations(transaction, transcripts))


def write_conversations(
    transaction: Transaction, transcripts: Iterable[Transcript], source: str | None = None, richness: int = 0
) -> dict[int, int | None]:
    """Each key with its first new message's number, which must go to `index` in the same transaction."""
    admission = Admission(transaction)
    files = FileKeys(transaction)
    echoes = Echoes(transaction)
    origin = {"source": source, "source_richness": richness}
    written = {}
    latest = {transcript.conversation_id: transcript for transcript in transcripts}
    # What this batch writes is not in the index yet, so it could not be taken out again as a subagent.
    subagents = {
        (t.agent, m.subagent)
        for t in latest.values()
        for m in t.messages
        if m.subagent and m.subagent not in t.conversation_id
    }
    for transcript in (t for name, t in latest.items() if (t.agent, name.split(":", 1)[-1]) not in subagents):
        if admission.admits_transcript(transcript) and not _has_better_copy(
            transaction, transcript, source, richness
        ):
            moved = transcript.moved_folders
            own_files = FileKeys(transaction, moved) if moved else files
            key, first_new = _write(transaction, own_files, echoes, transcript, origin)
            written[key] = first_new
    return written


def index(transaction: Transaction, written: Mapping[int, int | None]) -> None:
    """Two statements for any number of conversations: FTS5 writes out a segment after each."""
    transaction.run(
        f"INSERT INTO conversation_search (rowid, {_INDEXED}) SELECT key, {_INDEXED} FROM conversations "
        f"WHERE key {AMONG}",
        (listed(written),),
    )
    transaction.run(
        """INSERT INTO message_search (rowid, text, extra_terms)
        SELECT messages.id, text, extra_terms FROM json_each(?) AS span CROSS JOIN messages
        WHERE messages.id BETWEEN json_extract(span.value, '$[0]') AND json_extract(span.value, '$[1]')""",
        (listed(message_range(key, first) for key, first in sorted(written.items()) if first),),
    )


def add_conversation(
    transaction: Transaction, conversation_id: str, agent: str, created_at: datetime | None = None
) -> int:
    time = to_ms(created_at or now())
    added = transaction.run(
        """INSERT INTO conversations (conversation_id, bare_id, agent, created_at, updated_at)
        VALUES (?, ?, ?, ?, ?)""",
        (conversation_id, conversation_id.split(":", 1)[-1], agent, time, time),
    )
    return added.lastrowid or 0


def key_of(transaction: Transaction, conversation_id: str) -> int | None:
    key: int | None = transaction.value(
        "SELECT key FROM conversations WHERE conversation_id = ?", (conversation_id,)
    )
    return key


def _unindex(transaction: Transaction, key: int) -> None:
    transaction.run(
        f"INSERT INTO conversation_search (conversation_search, rowid, {_INDEXED}) "
        f"SELECT 'delete', key, {_INDEXED} FROM conversations WHERE key = ?",
        (key,),
    )


def rewrite_summaries(transaction: Transaction, key: int, columns: dict[str, object]) -> None:
    _unindex(transaction, key)
    _update(transaction, key, columns)
    index(transaction, {key: None})


def delete_conversation(transaction: Transaction, key: int) -> None:
    delete_messages(transaction, key)
    _unindex(transaction, key)
    transaction.run("DELETE FROM conversations WHERE key = ?", (key,))


def mark_changed(transaction: Transaction, key: int, since: int) -> None:
    """Leave word, in the same transaction as the change, that links and observations are behind."""
    transaction.run(
        """UPDATE conversations SET unobserved = 1, unlinked_since = min(coalesce(unlinked_since, ?1), ?1)
        WHERE key = ?2""",
        (since, key),
    )


def _has_better_copy(
    transaction: Transaction, transcript: Transcript, source: str | None, richness: int
) -> bool:
    """A poorer source takes over only when the richer one has lost the chat and the chat went on."""
    prompts = sum(message.role == "user" and not message.undone for message in transcript.messages)
    return bool(
        transaction.value(
            """SELECT 1 FROM conversations WHERE conversation_id = ? AND source IS NOT ?
            AND source_richness > ?
            AND NOT (source_missing AND prompt_count < ?)""",
            (transcript.conversation_id, source, richness, prompts),
        )
    )


def _write(
    transaction: Transaction,
    files: FileKeys,
    echoes: Echoes,
    transcript: Transcript,
    origin: Mapping[str, object],
) -> tuple[int, int | None]:
    """Returns the conversation's key and the number of its first new message."""
    known = _held(transaction, transcript.conversation_id)
    if known:
        _unindex(transaction, known.key)
        held = known
    else:
        key = add_conversation(transaction, transcript.conversation_id, transcript.agent)
        held = _Held(key, None, None, None, copy_afresh=False)
    key = held.key
    reading = Reading(is_same_source=held.source == origin["source"], copies_afresh=held.copy_afresh)
    change = Archiver(transaction, key, transcript, files, echoes).write(reading)

    title = given_title(transcript) or held.title
    ai_summary = redact(transcript.ai_summary or "").strip() or held.ai_summary
    columns = describe(transaction, key, title, ai_summary)
    columns |= _places(transcript) | _times(transaction, key, transcript)
    _update(transaction, key, {**columns, **origin, "source_missing": False, "copy_afresh": False})
    if _absorb_subagents(transaction, key, transcript) or known:
        drop_repeated_edits(transaction, key)
    _note_places(transaction, files, key, transcript)
    if change.since is not None:
        mark_changed(transaction, key, change.since)
        settle_forks(transaction, key)
    return key, change.first_new_number


def _held(transaction: Transaction, conversation_id: str) -> _Held | None:
    query = "SELECT key, source, title, ai_summary, copy_afresh FROM conversations WHERE conversation_id = ?"
    row = transaction.run(query, (conversation_id,)).fetchone()
    return _Held(*row) if row else None


def _note_places(transaction: Transaction, files: FileKeys, key: int, transcript: Transcript) -> None:
    named = [(files[path], "attached") for path in transcript.relevant_files]
    named += [(files[path], "folder") for path in transcript.attached_folders]
    named += [(files[transcript.workspace], "workspace")] if transcript.workspace else []
    list_files(transaction, key, named)
    # A command's word can be a secret and still look like a path, so only real folders are kept.
    visited = {storable(after_moves(place, transcript.moved_folders)) for place in transcript.other_projects}
    visited |= set(map(posixpath.dirname, visited))
    transaction.run_many(
        "INSERT OR IGNORE INTO visits (conversation_key, location) VALUES (?, ?)",
        [(key, place) for place in visited if os.path.isdir(place)],
    )


def _absorb_subagents(transaction: Transaction, key: int, transcript: Transcript) -> bool:
    """A hook can report a subagent under its own id, before anything says whose it is."""
    names = {message.subagent for message in transcript.messages} - {None}
    query = f"SELECT key, created_at FROM conversations WHERE bare_id {AMONG} AND agent = ? AND key != ?"
    found = transaction.rows(query, (listed(names), transcript.agent, key)) if names else []
    for child, began in found:
        for table, kept in (
            ("edits", "message_id IS NULL"),
            ("commit_claims", "message_id IS NULL"),
            ("links", "status = 'manual'"),
        ):
            transaction.run(
                f"UPDATE OR IGNORE {table} SET conversation_key = ? WHERE conversation_key = ? AND {kept}",
                (key, child),
            )
        transaction.run(
            """UPDATE edits SET observation_key = NULL
            WHERE observation_key IN (SELECT key FROM observations WHERE conversation_key = ?)""",
            (child,),
        )
        delete_conversation(transaction, child)
        mark_changed(transaction, key, began)
    return bool(found)


def _places(transcript: Transcript) -> dict[str, object]:
    """What a hook or an earlier reading told us stays when this one is silent."""
    workspace = transcript.workspace and after_moves(transcript.workspace, transcript.moved_folders)
    root = transcript.project_root and after_moves(transcript.project_root, transcript.moved_folders)
    names = {
        "workspace_root": workspace,
        "project_name": posixpath.basename(root or workspace or ""),
        "branch": transcript.branch and redact(transcript.branch),
        "model": transcript.model,
    }
    return {column: storable(name) for column, name in names.items() if name}


def _times(transaction: Transaction, key: int, transcript: Transcript) -> dict[str, object]:
    query = "SELECT min(time), max(time) FROM messages WHERE id BETWEEN ? AND ?"
    times = [time for time in transaction.rows(query, message_range(key))[0] if time is not None]
    messages = transcript.messages
    if not (messages and messages[0].time and messages[-1].time):
        times += [to_ms(time) for time in (transcript.created_at, transcript.updated_at) if time]
    present = to_ms(now())
    columns: dict[str, object] = {"created_at": min(times, default=present)}
    columns["updated_at"] = max(times, default=present)
    if transcript.finished:
        columns["turn_ended_at"] = columns["updated_at"]
    elif max(times, default=0) > present:
        columns["turn_ended_at"] = None  # the clock was put back, so an earlier turn seems to end later
    return columns


def _update(transaction: Transaction, key: int, columns: dict[str, object]) -> None:
    settings = ", ".join(f"{column} = ?" for column in columns)
    transaction.run(f"UPDATE conversations SET {settings} WHERE key = ?", (*columns.values(), key))
