"""Every reason not to record something, in one place."""

import os
from collections.abc import Iterable, Iterator

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.recording.files import after_moves, is_within
from cursor_chat_history.store.recording.leftovers import note_leftovers
from cursor_chat_history.store.transcript import Transcript


class Admission:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self.folders: list[str] = transaction.column("SELECT name FROM exclusions WHERE kind = 'project'")

    def excludes(self, places: Iterable[str | None]) -> bool:
        return bool(self._excluded_among(places))

    def admits(self, conversation_id: str, places: Iterable[str | None]) -> bool:
        """Once refused, a conversation is remembered: it may go on to talk of what it saw from anywhere."""
        for project in self._excluded_among(places):
            self._keep_out(conversation_id, project)
        return not self._transaction.value(
            """SELECT 1 FROM exclusions WHERE kind = 'conversation' AND name = ?1
            UNION ALL SELECT 1 FROM kept_out WHERE conversation_id = ?1""",
            (conversation_id,),
        )

    def admits_transcript(self, transcript: Transcript) -> bool:
        places = (after_moves(place, transcript.moved_folders) for place in places_of(transcript))
        return self.admits(transcript.conversation_id, places)

    def _excluded_among(self, places: Iterable[str | None]) -> list[str]:
        if not self.folders:
            return []
        distinct = set(filter(None, places))
        return [folder for folder in self.folders if any(is_within(place, folder) for place in distinct)]

    def _keep_out(self, conversation_id: str, project: str) -> None:
        self._transaction.run(
            "INSERT OR IGNORE INTO kept_out (conversation_id, project) VALUES (?, ?)",
            (conversation_id, project),
        )
        # What it said before it went there stays. A hook may already have brought us its last reply.
        had_reply = self._transaction.run(
            """UPDATE conversations SET closing_words = NULL
            WHERE conversation_id = ? AND closing_words NOT NULL""",
            (conversation_id,),
        ).rowcount
        if had_reply:
            note_leftovers(self._transaction, [conversation_id])


def places_of(transcript: Transcript) -> Iterator[str]:
    if transcript.workspace:
        yield transcript.workspace
        yield os.path.realpath(transcript.workspace)
    if transcript.project_root:
        yield transcript.project_root
    yield from transcript.other_projects
    yield from transcript.relevant_files
    yield from transcript.attached_folders
    for message in transcript.messages:
        yield from (edit.path for edit in message.edits)
        yield from (touch.path for touch in message.touches)
