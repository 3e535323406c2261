"""Running a reader's job, and making what it found ready to store. This needs no store."""

from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.sync.reading.other_folders import OtherFolders
from cursor_chat_history.readers import Job
from cursor_chat_history.store.conversations import PreparedTranscript, PrivateFiles


class Task(NamedTuple):
    job: Job
    resume_point: str | None


@dataclass
class Found:
    prepared: PreparedTranscript | None
    message_count: int
    skipped: dict[str, int]
    resume_point: str | None


class Preparer:
    """Remembers what it has seen on disk, so make one for each sync."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._other_folders = OtherFolders(checkouts)
        self._private_files = PrivateFiles()

    def carry_out(self, task: Task) -> Found:
        outcome = task.job.run(task.resume_point, top_of=self._checkouts.top_of)
        prepared = None
        if outcome.transcript:
            self._other_folders.note_in(outcome.transcript)
            prepared = PreparedTranscript.of(outcome.transcript, self._private_files)
        return Found(prepared, outcome.message_count, dict(outcome.skipped), outcome.resume_point)
