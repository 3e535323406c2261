"""Every reason not to record a conversation, in one place."""

from collections.abc import Iterable

from sqlmodel import col, update

from cursor_chat_history.store.database.tables.bookkeeping import KeptOut
from cursor_chat_history.store.database.tables.conversations import Conversation
from cursor_chat_history.store.database.writing import Writing
from cursor_chat_history.store.exclusions.free_pages import note_leftovers
from cursor_chat_history.store.exclusions.standing import folders_holding, places_of
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.transcript import Transcript


class Admission:
    def __init__(self, writing: Writing) -> None:
        self._writing = writing
        self._folders = writing.column(str, "SELECT name FROM exclusions WHERE kind = 'project'")

    def admits(self, conversation_id: str, places: Iterable[str | None]) -> bool:
        """Decide, and remember a refusal: the conversation may go on to talk of what it saw from anywhere."""
        for project in folders_holding(self._folders, places):
            self._keep_out(conversation_id, project)
        return not self._writing.exists(
            """SELECT 1 FROM exclusions WHERE kind = 'conversation' AND name = :id
            UNION ALL
            SELECT 1 FROM kept_out WHERE conversation_id = :id""",
            id=conversation_id,
        )

    def admits_transcript(self, transcript: Transcript) -> bool:
        places = (after_moves(place, transcript.moved_folders) for place in places_of(transcript))
        return self.admits(transcript.conversation_id, places)

    def _keep_out(self, conversation_id: str, project: str) -> None:
        self._writing.add_all(KeptOut, [{"conversation_id": conversation_id, "project": project}], "IGNORE")
        # Its earlier turns stay. A hook may already have brought us its last reply.
        cleared = self._writing.run(
            update(Conversation)
            .filter_by(conversation_id=conversation_id)
            .where(col(Conversation.closing_words).is_not(None))
            .values(closing_words=None)
        )
        if cleared.rowcount:
            note_leftovers(self._writing, [conversation_id])
