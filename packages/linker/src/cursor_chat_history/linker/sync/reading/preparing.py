"""Running a reader's job, and making what it found ready to store. This needs no store."""

import os
import posixpath
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.readers import Job, absolute_path
from cursor_chat_history.store import Message, Transcript
from cursor_chat_history.store.conversations import PreparedTranscript, PrivateFiles
from cursor_chat_history.store.text import files_printed


class Task(NamedTuple):
    job: Job
    resume_point: str | None


@dataclass
class Found:
    prepared: PreparedTranscript | None
    message_count: int
    skipped: dict[str, int]
    resume_point: str | None


def carry_out(task: Task, checkouts: Checkouts, private_files: PrivateFiles) -> Found:
    outcome = task.job.run(task.resume_point, top_of=checkouts.top_of)
    prepared = None
    if outcome.transcript:
        _note_other_folders(outcome.transcript, checkouts)
        prepared = PreparedTranscript.of(outcome.transcript, private_files)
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

    visited = set(transcript.other_projects)
    for message in transcript.messages:
        if message.role != "tool" and not (message.cwd or message.named_paths or message.touches):
            continue
        files = [edit.path for edit in message.edits]
        files += [touch.path for touch in message.touches if touch.kind != "open"]
        folders = {outside(posixpath.dirname(path)) for path in files}
        printed = _printed_paths(message, transcript.workspace, is_in_checkout=bool(own))
        folders.update(map(outside_if_real, [*message.named_paths, *printed]))
        if message.cwd and message.cwd != transcript.workspace:
            folders.add(outside(message.cwd))
        message.other_folders = sorted(filter(None, folders))
        visited.update(message.other_folders)
    transcript.other_projects = list(visited)


def _printed_paths(message: Message, workspace: str | None, *, is_in_checkout: bool) -> list[str]:
    """Give the files that a search or a diff printed lines of, where those may be outside the checkout."""
    output = message.output or message.unkept_output
    folder = message.cwd or workspace
    if not (output and folder):
        return []
    names = files_printed(output)
    if is_in_checkout:
        names = [name for name in names if name.startswith(("/", "../")) or name[1:2] == ":"]
    return list(filter(None, (absolute_path(name, folder) for name in names)))
