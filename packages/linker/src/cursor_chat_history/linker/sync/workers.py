"""Handing a long sync's parsing and redaction to other processes, so that this one only writes.

They are not `multiprocessing`'s, which would run again the main module of any program that calls us.
"""

# MERGED linker.sync.reading.workers: Handing a long sync's parsing and redaction to other processes, so that this one only writes.
# MERGED   They are not `multiprocessing`'s, which would run again the main module of any program that calls us.
# MERGED linker.sync.reading.worker: A process that parses and redacts for a sync. It takes a list of tasks, and answers each in turn.
# MERGED linker.sync.reading.preparing: Running a reader's job, and making what it found ready to store. This needs no store.
# MERGED linker.sync.reading.other_folders: Where each message went outside its conversation's own checkout.

import gc
import os
import pickle
import posixpath
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from typing import IO, NamedTuple, Self, cast

import msgspec

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.readers import Job, absolute_path
from cursor_chat_history.readers.formats.sqlite_files import keeping_databases_open
from cursor_chat_history.store import Message, Transcript
from cursor_chat_history.store.redaction.files import PrivateFiles, files_printed
from cursor_chat_history.store.write.prepare import PreparedTranscript

# Two keep the writer busy, and each more costs memory.
_MOST_WORKERS = 2
_PIPE_BYTES = 2**20
_LARGEST_ANSWER = 2**32

SIZE_BYTES = 8
"""Each answer comes behind its size. An empty one leaves the task to the sync, which reports any trouble."""

_BYTES_AHEAD = 3 * 2**20
_NICENESS = 5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

# Without one of these, an output names only files below the folder that its command ran in.
_SIGNS_OF_ANOTHER_FOLDER = ("\n/", "../", '"/', ":/", ":\\")


@dataclass
class Found:
    prepared: PreparedTranscript | None
    message_count: int
    skipped: dict[str, int]
    resume_point: str | None


_FOUND = msgspec.msgpack.Decoder(Found)


def has_spare_core() -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1


class Task(NamedTuple):
    job: Job
    resume_point: str | None


class _Worker:
    """Whatever goes wrong with it, its answer is None, and the task is still to do."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE_BYTES
        )
        self._tasks = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # it only reads
        with suppress(OSError), self._process:
            pass

    def give(self, tasks: Sequence[Task]) -> None:
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError), self._tasks:
            self._tasks.write(pickle.dumps(tasks))

    def answer(self) -> Found | None:
        if self._answers.closed:
            return None
        size = int.from_bytes(self._answers.read(SIZE_BYTES))
        if size > _LARGEST_ANSWER:  # something else has printed there, such as a `sitecustomize`
            self._answers.close()
            return None
        try:
            return _FOUND.decode(self._answers.read(size))
        except msgspec.DecodeError:
            return None


_standing_by: ContextVar[list[_Worker]] = ContextVar("standing_by")


@contextmanager
def workers_standing_by() -> Iterator[None]:
    """Start workers for the next `found_by_workers`, so that they are ready when its tasks are."""
    with ExitStack() as stack:
        token = _standing_by.set(_started(stack))
        stack.callback(_standing_by.reset, token)
        yield


def found_by_workers(tasks: Sequence[Task]) -> Generator[tuple[Task, Found | None], None, None]:
    """Give each task, in order, with what was found. Close the iterator to stop the workers."""
    with ExitStack() as stack:
        waiting = _standing_by.get([])
        workers = [stack.enter_context(ready) for ready in waiting] or _started(stack)
        waiting.clear()
        if not workers:
            yield from ((task, None) for task in tasks)
            return

        for index, chosen in enumerate(workers):
            chosen.give(tasks[index :: len(workers)])
        for task, chosen in zip(tasks, cycle(workers)):
            yield task, chosen.answer()


def _started(stack: ExitStack) -> list[_Worker]:
    try:
        return [stack.enter_context(_Worker()) for _ in range(_MOST_WORKERS)]
    except OSError:
        return []


def serve(tasks: list[Task]) -> None:
    preparer = Preparer(Checkouts())
    unsent: deque[tuple[Future[None], int]] = deque()
    unsent_bytes = 0
    # A pipe holds little, so a thread waits for the sync to take answers while more are worked out.
    with ThreadPoolExecutor(1) as sender, keeping_databases_open():
        for task in tasks:
            answer = _answer_to(task, preparer)
            unsent.append((sender.submit(_send, answer), len(answer)))
            unsent_bytes += len(answer)
            while unsent and (unsent[0][0].done() or unsent_bytes > _BYTES_AHEAD):
                sending, size = unsent.popleft()
                sending.result()  # this ends the process if the sync has gone
                unsent_bytes -= size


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


def _answer_to(task: Task, preparer: Preparer) -> bytes:
    try:
        found = preparer.carry_out(task)
        if found.prepared:
            found.prepared.redact_everything()
        return msgspec.msgpack.encode(found)
    except Exception:
        return b""


def _send(answer: bytes) -> None:
    sys.stdout.buffer.write(len(answer).to_bytes(SIZE_BYTES) + answer)
    sys.stdout.buffer.flush()


class OtherFolders:
    """Remembers what it has seen on disk, so make one for each sync."""

    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._top_of = cache(checkouts.top_of)
        self._real_folder = cache(_real_folder)

    def note_in(self, transcript: Transcript) -> None:
        workspace = transcript.workspace
        own = self._top_of(workspace) if workspace else None
        visited = set(transcript.other_projects)
        for message in transcript.messages:
            if message.role == "tool" or message.named_paths or message.touches or message.cwd:
                folders = self._folders_of(message, workspace, is_in_checkout=bool(own))
                outside = [folder for folder in folders if not own or self._top_of(folder) != own]
                if outside:
                    named = filter(None, map(self._checkouts.in_main_checkout, outside))
                    message.other_folders = sorted(set(named))
                    visited.update(message.other_folders)
        transcript.other_projects = list(visited)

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


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # the one writer must never wait for a core
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    serve(pickle.load(sys.stdin.buffer))
