"""Handing a long sync's parsing and redaction to other processes, so that this one only writes.

They are not `multiprocessing`'s, which would run again the main module of any program that calls us.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import cycle
from typing import IO, Self, cast

import msgspec

from cursor_chat_history.linker.sync.reading import worker
from cursor_chat_history.linker.sync.reading.preparing import Found, Task

# Two keep the writer busy, and each more costs memory.
_MOST_WORKERS = 2
_PIPE_BYTES = 2**20
_LARGEST_ANSWER = 2**32
_FOUND = msgspec.msgpack.Decoder(Found)


def has_spare_core() -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1


class _Worker:
    """Whatever goes wrong with it, its answer is None, and the task is still to do."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", worker.__name__]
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
        size = int.from_bytes(self._answers.read(worker.SIZE_BYTES))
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
