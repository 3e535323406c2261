"""Running a reader's job, and making what it found ready to store. This needs no store."""

from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.readers import Job
from cursor_chat_history.store.conversations import PreparedTranscript


class Task(NamedTuple):
    job: Job
    resume_point: str | None


@dataclass
class Found:
    prepared: PreparedTranscript | None
    message_count: int
    skipped: dict[str, int]
    resume_point: str | None


def carry_out(task: Task, checkouts: Checkouts) -> Found:
    outcome = task.job.run(task.resume_point, top_of=checkouts.top_of)
    prepared = PreparedTranscript.of(outcome.transcript) if outcome.transcript else None
    return Found(prepared, outcome.message_count, dict(outcome.skipped), outcome.resume_point)
