"""Adding a copied conversation to what we hold. Doing it twice changes nothing."""

from collections import Counter
from typing import NamedTuple

from cursor_chat_history.store.changes.log import CONVERSATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.finding import IMPORTED, key_of
from cursor_chat_history.store.conversations.recording.captures import add_hooked_claim, add_hooked_edit
from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.conversations.recording.files import FileKeys, list_files
from cursor_chat_history.store.conversations.recording.repeated_edits import drop_repeated_edits
from cursor_chat_history.store.conversations.recording.rows import rewrite_summaries
from cursor_chat_history.store.conversations.recording.transcripts import Origin, record_prepared
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.tables.conversations import Conversation
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.importing.copies import CopiedConversation


class _Held(NamedTuple):
    key: int
    source: str | None
    source_richness: int
    source_missing: bool
    message_count: int
    edit_count: int


def merge_conversation(store: Database, copied: CopiedConversation, *, has_digests: bool = True) -> bool:
    """Returns whether anything was new. An export has no digests, so its messages go by their words."""
    transcript = copied.prepared.transcript
    with read(store) as reading:
        before = _held(reading, transcript.conversation_id)
        is_news = before is None or _has_other_messages(reading, before, copied, has_digests)
    if is_news:
        origin = Origin(IMPORTED, is_import=True)
        if before:  # it stays this machine's conversation, in this machine's folder
            origin = Origin(before.source, before.source_richness, is_import=True)
            transcript.workspace = None
            transcript.branch = transcript.model = None
            copied.prepared.title = None
            copied.prepared.ai_summary = ""
        record_prepared(store, [copied.prepared], origin)
    with write(store) as writing:
        key = key_of(writing, transcript.conversation_id)
        if key is None:
            return False  # it is forgotten or excluded here
        if before:
            writing.change(Conversation, key, source_missing=before.source_missing)
        elif copied.summaries:
            rewrite_summaries(writing, key, copied.summaries)
        _add_hooked(writing, key, copied)
        return _held(writing, transcript.conversation_id) != before


def _held(reading: Reading, conversation_id: str) -> _Held | None:
    return reading.row(
        _Held,
        """SELECT key, source, source_richness, source_missing, message_count, edit_count
        FROM conversations
        WHERE conversation_id = :id""",
        id=conversation_id,
    )


def _has_other_messages(reading: Reading, held: _Held, copied: CopiedConversation, has_digests: bool) -> bool:
    first, last = message_range(held.key)
    outlines = copied.prepared.outlines
    if has_digests:
        query = "SELECT digest FROM messages WHERE id BETWEEN :first AND :last"
        digests = reading.column(int, query, first=first, last=last)
        return not {outline.digest for outline in outlines}.issubset(digests)
    query = "SELECT text FROM messages WHERE id BETWEEN :first AND :last"
    ours = Counter(reading.column(str, query, first=first, last=last))
    return bool(Counter(map(copied.prepared.text, range(len(outlines)))) - ours)


def _add_hooked(writing: Writing, key: int, copied: CopiedConversation) -> None:
    files = FileKeys(writing)
    times = [
        time
        for time, edit in copied.hooked_edits
        if add_hooked_edit(writing, files, key, edit, time, is_copy=True)
    ]
    for claim in copied.hooked_claims:
        folder_key = files[claim.folder] if claim.folder else None
        if claim.hash and add_hooked_claim(writing, key, claim.hash, folder_key, claim.ended_at):
            times.append(claim.ended_at)
    if times:
        drop_repeated_edits(writing, key)
        list_files(writing, Extent.whole(key), [])
        log_changes(writing, [Change(CONVERSATION, key, since=min(times))])
