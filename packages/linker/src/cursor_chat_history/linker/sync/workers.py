"""Handing a long sync's parsing and redaction to other processes, so that this one only writes.

A worker is this module run with `-m`. It takes a list of tasks, and answers each in turn. Workers are not
`multiprocessing`'s, which would run again the main module of any program that calls us. Whatever is
imported at the top of this module delays every worker's start.
"""

import gc
import os
import pickle
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import cycle
from typing import IO, Self, cast

import msgspec

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.sync.prepare import Preparer, Task, TaskResult
from cursor_chat_history.readers.formats.sqlite_files import keeping_databases_open

# Two keep the writer busy, and each more costs memory.
_MOST_WORKERS = 2
_PIPE_BYTES = 2**20
_LARGEST_ANSWER = 2**32

_SIZE_BYTES = 8
"""Each answer comes behind its size. An empty one leaves the task to the sync, which reports any trouble."""

_BYTES_AHEAD = 3 * 2**20
_NICENESS = 5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


class _Worker:
    """A handle on one process. Whatever goes wrong, its answer is None and the task is still to do."""

    def __init__(self) -> None:
        import subprocess  # the worker itself, which runs this module, has no use for it

        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE_BYTES
        )
        self._tasks = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._decoder = msgspec.msgpack.Decoder(TaskResult)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # it only reads
        with suppress(OSError), self._process:
            pass

    def give(self, tasks: Sequence[Task]) -> None:
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError), self._tasks:
            self._tasks.write(pickle.dumps(tasks))

    def answer(self) -> TaskResult | None:
        if self._answers.closed:
            return None
        size = int.from_bytes(self._answers.read(_SIZE_BYTES))
        if size > _LARGEST_ANSWER:  # something else has printed there, such as a `sitecustomize`
            self._answers.close()
            return None
        try:
            return self._decoder.decode(self._answers.read(size))
        except msgspec.DecodeError:
            return None


_standing_by: ContextVar[list[_Worker]] = ContextVar("standing_by")


def has_spare_core() -> bool:
    """Tell whether a worker could run beside this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1


@contextmanager
def workers_standing_by() -> Iterator[None]:
    """Start workers for the next `run_in_workers`, so that they are ready when its tasks are."""
    with ExitStack() as stack:
        token = _standing_by.set(_start_workers(stack))
        stack.callback(_standing_by.reset, token)
        yield


def run_in_workers(tasks: Sequence[Task]) -> Generator[tuple[Task, TaskResult | None], None, None]:
    """Give each task, in order, with what was found. Close the iterator to stop the workers."""
    with ExitStack() as stack:
        waiting = _standing_by.get([])
        workers = [stack.enter_context(ready) for ready in waiting] or _start_workers(stack)
        waiting.clear()
        if not workers:
            yield from ((task, None) for task in tasks)
            return

        for index, chosen in enumerate(workers):
            chosen.give(tasks[index :: len(workers)])
        for task, chosen in zip(tasks, cycle(workers)):
            yield task, chosen.answer()


def _start_workers(stack: ExitStack) -> list[_Worker]:
    try:
        return [stack.enter_context(_Worker()) for _ in range(_MOST_WORKERS)]
    except OSError:
        return []


def _serve(tasks: list[Task]) -> None:
    """Answer the tasks on standard output. This is the worker's main loop."""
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


def _answer_to(task: Task, preparer: Preparer) -> bytes:
    try:
        found = preparer.carry_out(task)
        if found.prepared:
            found.prepared.redact_everything()
        return msgspec.msgpack.encode(found)
    except Exception:
        return b""


def _send(answer: bytes) -> None:
    sys.stdout.buffer.write(len(answer).to_bytes(_SIZE_BYTES) + answer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # the one writer must never wait for a core
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    _serve(pickle.load(sys.stdin.buffer))
