"""Running a reader's job, and making what it found ready to store. This needs no store."""

import os
import posixpath
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.readers import Job
from cursor_chat_history.store import Transcript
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
    prepared = None
    if outcome.transcript:
        _note_other_folders(outcome.transcript, checkouts)
        prepared = PreparedTranscript.of(outcome.transcript)
    return Found(prepared, outcome.message_count, dict(outcome.skipped), outcome.resume_point)


def _note_other_folders(transcript: Transcript, checkouts: Checkouts) -> None:
    """Note where each message went outside the conversation's own checkout."""
    own = checkouts.top_of(transcript.workspace) if transcript.workspace else None

    @cache
    def outside(folder: str) -> str | None:
        if own and checkouts.top_of(folder) == own:
            return None
        return checkouts.in_main_checkout(folder)

    @cache
    def outside_if_real(path: str) -> str | None:
        # A command's word can be a secret and still look like a path, so only real ones are kept.
        if not os.path.exists(path):
            return None
        return outside(path if os.path.isdir(path) else posixpath.dirname(path))

    for message in transcript.messages:
        if not (message.cwd or message.named_paths or message.edits or message.touches):
            continue
        files = [edit.path for edit in message.edits]
        files += [touch.path for touch in message.touches if touch.kind != "open"]
        folders = {outside(posixpath.dirname(path)) for path in files}
        folders.update(map(outside_if_real, message.named_paths))
        if message.cwd and message.cwd != transcript.workspace:
            folders.add(outside(message.cwd))
        message.other_folders = sorted(filter(None, folders))
