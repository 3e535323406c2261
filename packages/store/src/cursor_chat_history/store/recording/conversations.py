"""Recording whole conversations."""

import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime

from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.recording.admission import Admission
from cursor_chat_history.store.recording.archive import with_archived_messages
from cursor_chat_history.store.recording.files import FileKeys, list_files
from cursor_chat_history.store.recording.forks import settle_forks
from cursor_chat_history.store.recording.messages import delete_messages, message_times, write_messages
from cursor_chat_history.store.recording.repeated_edits import drop_repeated_edits
from cursor_chat_history.store.recording.summaries import describe
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, message_range
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.transcript import Transcript

_INDEXED = "title, ai_summary, searchable_text, extra_terms"


def record(store: Store, *transcripts: Transcript) -> None:
    """Add conversations, or bring them up to date. Recording one twice changes nothing."""
    with store.writing() as transaction:
        index(transaction, write_conversations(transaction, transcripts))


def write_conversations(
    transaction: Transaction, transcripts: Iterable[Transcript], source: str | None = None, richness: int = 0
) -> dict[int, int | None]:
    """Each key with its first new message's number, which must go to `index` in the same transaction."""
    admission, files = Admission(transaction), FileKeys(transaction)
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
        if len(transcript.messages) > LAST_NUMBER:
            raise InvalidInputError(f"A conversation can hold at most {LAST_NUMBER:,} messages.")
        if admission.admits_transcript(transcript) and not _has_better_copy(
            transaction, transcript, source, richness
        ):
            key, first_new = _write(transaction, files, transcript, origin)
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
    prompts = sum(message.role == "user" for message in transcript.messages)
    return bool(
        transaction.value(
            """SELECT 1 FROM conversations WHERE conversation_id = ? AND source IS NOT ?
            AND source_richness > ?
            AND NOT (source_missing AND prompt_count < ?)""",
            (transcript.conversation_id, source, richness, prompts),
        )
    )


def _write(
    transaction: Transaction, files: FileKeys, transcript: Transcript, origin: Mapping[str, object]
) -> tuple[int, int | None]:
    """Returns the conversation's key and the number of its first new message."""
    known = key_of(transaction, transcript.conversation_id)
    if known:
        _unindex(transaction, known)
        transcript = with_archived_messages(transaction, known, transcript)
    key = known or add_conversation(transaction, transcript.conversation_id, transcript.agent)
    times = message_times(transcript)
    change = write_messages(transaction, files, key, transcript, times)
    _update(transaction, key, {**describe(transcript), **origin} | _place_and_time(transcript, times))
    if _absorb_subagents(transaction, key, transcript) or known:
        drop_repeated_edits(transaction, key)
    named = [(files[path], "attached") for path in transcript.relevant_files]
    named += [(files[path], "folder") for path in transcript.attached_folders]
    named += [(files[transcript.workspace], "workspace")] if transcript.workspace else []
    list_files(transaction, key, named)
    if change:
        mark_changed(transaction, key, change.since)
        settle_forks(transaction, key)
    return key, change.first_number if change else None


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
        delete_conversation(transaction, child)
        mark_changed(transaction, key, began)
    return bool(found)


def _place_and_time(transcript: Transcript, times: list[int]) -> dict[str, object]:
    stated = [to_ms(time) for time in (transcript.created_at, transcript.updated_at) if time]
    ends_timed = transcript.messages and transcript.messages[0].time and transcript.messages[-1].time
    span = times if ends_timed else [*times, *stated] or [to_ms(now())]
    project = transcript.project_root or transcript.workspace
    names = {
        "workspace_root": transcript.workspace,
        "project_name": project and posixpath.basename(project),
        "branch": transcript.branch and redact(transcript.branch),
        "model": transcript.model,
    }
    ended = {"turn_ended_at": max(span)} if transcript.finished else {}
    # What a hook told us stays when the agent's own record is silent.
    known = {column: name.encode(errors="replace").decode() for column, name in names.items() if name}
    return {"created_at": min(span), "updated_at": max(span), **ended, **known}


def _update(transaction: Transaction, key: int, columns: dict[str, object]) -> None:
    transaction.run(
        f"""UPDATE conversations SET {", ".join(f"{column} = ?" for column in columns)}, source_missing = 0,
        code_block_count = (SELECT count(*) FROM code_blocks WHERE message_id BETWEEN ? AND ?)
            WHERE key = ?""",
        (*columns.values(), *message_range(key), key),
    )
