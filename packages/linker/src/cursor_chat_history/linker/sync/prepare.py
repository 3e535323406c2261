"""Running a reader's job, and making what it found ready to store.

Worker processes run this, so it needs no store.
"""

import os
import posixpath
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import msgspec

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.workers import shared_results
from cursor_chat_history.readers import Job, absolute_path
from cursor_chat_history.readers.formats.sqlite_files import keeping_databases_open
from cursor_chat_history.store import Message, Transcript
from cursor_chat_history.store.redaction.files import PrivateFiles, files_printed
from cursor_chat_history.store.write.prepare import PreparedTranscript

# Without one of these, an output names only files below the folder that its command ran in.
_SIGNS_OF_ANOTHER_FOLDER = ("\n/", "../", '"/', ":/", ":\\")


class Task(NamedTuple):
    """A reader's job, and where its last run stopped."""

    job: Job
    resume_point: str | None
    redacts_all: bool = False
    """Otherwise the writer redacts only the messages that the store lacks."""


@dataclass
class TaskResult:
    """What a task found. There is no transcript if it found nothing to store."""

    prepared: PreparedTranscript | None
    message_count: int
    skipped: dict[str, int]
    resume_point: str | None


class Preparer:
    """Carries out tasks. It remembers what it has seen on disk, so make one for each sync."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._folder_finder = _FolderFinder(checkouts)
        self._private_files = PrivateFiles()

    def carry_out(self, task: Task) -> TaskResult:
        outcome = task.job.run(task.resume_point, top_of=self._checkouts.top_of)
        prepared = None
        if outcome.transcript:
            self._folder_finder.note_in(outcome.transcript)
            prepared = PreparedTranscript.of(outcome.transcript, self._private_files)
            if task.redacts_all:
                prepared.redact_everything()
        return TaskResult(prepared, outcome.message_count, dict(outcome.skipped), outcome.resume_point)


def carry_out_all(
    carry_out: Callable[[Task], TaskResult | None], tasks: Sequence[Task]
) -> Generator[TaskResult | None, None, None]:
    """Carry out each task, in order, with workers if it takes long. Close the iterator to stop them."""
    return shared_results(carry_out, tasks, _answering, partial(msgspec.msgpack.decode, type=TaskResult))


@contextmanager
def _answering() -> Iterator[Callable[[Task], bytes]]:
    preparer = Preparer(Checkouts())

    def answer_to(task: Task) -> bytes:
        return msgspec.msgpack.encode(preparer.carry_out(task._replace(redacts_all=True)))

    with keeping_databases_open():
        yield answer_to


class _FolderFinder:
    """Works out which folders a conversation went to. It remembers what it has seen on disk."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._top_of = cache(checkouts.top_of)
        self._real_folder = cache(_real_folder)

    def note_in(self, transcript: Transcript) -> None:
        """Set the transcript's `project_root` and `other_projects`, and each message's `other_folders`.

        An exclusion names a project's main folder, however a chat reached it: by a link, or in a worktree.
        """
        workspace = transcript.workspace
        located = self._checkouts.locate(workspace) if workspace else None
        own_top = None
        if located:
            own_top = located.checkout.top
            transcript.project_root = located.checkout.main_top
        visited = set(transcript.other_projects)
        paths: set[str] = set()
        for message in transcript.messages:
            paths.update(edit.path for edit in message.edits)
            paths.update(touch.path for touch in message.touches)
            if message.role == "tool" or message.named_paths or message.touches or message.cwd:
                folders = self._folders_of(message, workspace, is_in_checkout=bool(own_top))
                outside = [folder for folder in folders if not own_top or self._top_of(folder) != own_top]
                if outside:
                    message.other_folders = sorted(self._in_main_checkouts(outside))
                    visited.update(message.other_folders)
        visited |= self._in_main_checkouts({*visited, *map(posixpath.dirname, paths)})
        transcript.other_projects = list(visited)

    def _in_main_checkouts(self, folders: Iterable[str]) -> set[str]:
        return set(filter(None, map(self._checkouts.in_main_checkout, folders)))

    def _folders_of(self, message: Message, workspace: str | None, *, is_in_checkout: bool) -> list[str]:
        folders = [posixpath.dirname(edit.path) for edit in message.edits]
        folders += [posixpath.dirname(touch.path) for touch in message.touches if touch.kind != "open"]
        if message.cwd and message.cwd != workspace:
            folders.append(message.cwd)
        printed = _printed_paths(message, workspace, is_in_checkout=is_in_checkout)
        # A command's word can be a secret and still look like a path, so only real ones are kept.
        folders += filter(None, map(self._real_folder, [*message.named_paths, *printed]))
        return folders


def _real_folder(path: str) -> str | None:
    """Give the folder that a path is, or that its file is in. None if there is nothing there."""
    if not os.path.exists(path):
        return None
    return path if os.path.isdir(path) else posixpath.dirname(path)


def _printed_paths(message: Message, workspace: str | None, *, is_in_checkout: bool) -> list[str]:
    """Give the files that a search or a diff printed lines of, where those may be outside the checkout."""
    output = message.output or message.unkept_output
    folder = message.cwd or workspace
    if not (output and folder):
        return []
    if is_in_checkout and output[0] != "/" and not any(sign in output for sign in _SIGNS_OF_ANOTHER_FOLDER):
        return []
    names = files_printed(output)
    if is_in_checkout:
        names = [name for name in names if name.startswith(("/", "../")) or name[1:2] == ":"]
    return list(filter(None, (absolute_path(name, folder) for name in names)))
