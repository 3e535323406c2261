"""Every reason not to record something, in one place."""

import os
from collections.abc import Iterable

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.transcript import Transcript


class Admission:
    def __init__(self, transaction: Transaction) -> None:
        exclusions = transaction.rows("SELECT kind, name FROM exclusions")
        self._forgotten = {name for kind, name in exclusions if kind == "conversation"}
        self._folders = tuple(f"{name.rstrip('/')}/" for kind, name in exclusions if kind == "project")

    def admits(self, conversation_id: str, places: Iterable[str | None]) -> bool:
        return conversation_id not in self._forgotten and not self.excludes(places)

    def excludes(self, places: Iterable[str | None]) -> bool:
        return bool(self._folders) and any(f"{place}/".startswith(self._folders) for place in places if place)

    def admits_transcript(self, transcript: Transcript) -> bool:
        """A chat that was opened elsewhere but worked with an excluded project's files talks about it too."""
        return self.admits(transcript.conversation_id, places_of(transcript))


def places_of(transcript: Transcript) -> Iterable[str | None]:
    yield from (transcript.workspace, transcript.project_root)
    yield transcript.workspace and os.path.realpath(transcript.workspace)
    yield from transcript.other_projects
    yield from transcript.relevant_files
    yield from transcript.attached_folders
    for message in transcript.messages:
        yield from (edit.path for edit in message.edits)
        yield from (touch.path for touch in message.touches)
