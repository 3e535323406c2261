"""Noting what has been read, and what must be read again."""

# MERGED store.sources.recording: Noting what has been read, and what must be read again.
# MERGED store.sources.progress (part): How far each source has been read, so that the next sync does only new work.
# MERGED store.exclusions.admission: Every reason not to record a conversation, in one place.

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlmodel import col, select, true, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.paths import after_moves
from cursor_chat_history.store.read.exclusions import folders_holding, places_of
from cursor_chat_history.store.transcript import Transcript
from cursor_chat_history.store.write.cleanup import schedule_cleanup
from cursor_chat_history.store.write.transaction import WriteTransaction, among

Entry = schema.SourceEntry


class SourceEntry(NamedTuple):
    """One conversation of a source, as it was when it was read."""

    conversation_id: str
    fingerprint: str
    resume_point: str | None
    message_count: int
    skipped: dict[str, int]


def save_entries(transaction: WriteTransaction, source: str, entries: Iterable[SourceEntry]) -> None:
    rows = [{**entry._asdict(), "source": source, "read_at": now_ms()} for entry in entries]
    transaction.add_all(Entry, rows, "REPLACE")


def read_again(transaction: WriteTransaction, conversation_ids: Collection[str] | None = None) -> None:
    """Have the next sync read these conversations, or all of them, even though their files are unchanged."""
    is_chosen = (
        true() if conversation_ids is None else col(Entry.conversation_id).in_(among(conversation_ids))
    )
    holds_one = col(schema.Source.name).in_(select(Entry.source).where(is_chosen))
    transaction.run(update(schema.Source).where(holds_one).values(stamp="", bookmark=None))
    transaction.run(update(Entry).where(is_chosen).values(fingerprint="", resume_point=None))


class Admission:
    def __init__(self, transaction: WriteTransaction) -> None:
        self._transaction = transaction
        self._folders = transaction.column(str, "SELECT name FROM exclusions WHERE kind = 'project'")

    def admits(self, conversation_id: str, places: Iterable[str | None]) -> bool:
        """Decide, and remember a refusal: the conversation may go on to talk of what it saw from anywhere."""
        for project in folders_holding(self._folders, places):
            self._keep_out(conversation_id, project)
        return not self._transaction.exists(
            """SELECT 1 FROM exclusions WHERE kind = 'conversation' AND name = :id
            UNION ALL
            SELECT 1 FROM kept_out WHERE conversation_id = :id""",
            id=conversation_id,
        )

    def admits_transcript(self, transcript: Transcript) -> bool:
        places = (after_moves(place, transcript.moved_folders) for place in places_of(transcript))
        return self.admits(transcript.conversation_id, places)

    def _keep_out(self, conversation_id: str, project: str) -> None:
        self._transaction.add_all(
            schema.KeptOut, [{"conversation_id": conversation_id, "project": project}], "IGNORE"
        )
        # Its earlier turns stay. A hook may already have brought us its last reply.
        cleared = self._transaction.run(
            update(schema.Conversation)
            .filter_by(conversation_id=conversation_id)
            .where(col(schema.Conversation.closing_words).is_not(None))
            .values(closing_words=None)
        )
        if cleared.rowcount:
            schedule_cleanup(self._transaction, [conversation_id])
