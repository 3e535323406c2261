"""Handing long work to other processes: a sync's parsing and redaction, or the choice of many reasons.

A worker is this module run with `-m`. It takes a list of items, and answers each in turn. Workers are not
`multiprocessing`'s, which would run again the main module of any program that calls us. Whatever is
imported at the top of this module delays every worker's start.
"""

import gc
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from itertools import cycle
from typing import IO, Any, Self, TypeAlias, TypeVar, cast

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

Answering: TypeAlias = Callable[[], AbstractContextManager[Callable[[_Item], bytes]]]
"""Sets up, in a worker, the function that answers an item. It must be fit to pickle, as the items must."""

# Two keep the writer busy, and each more costs memory.
_MOST_WORKERS = 2
_PIPE_BYTES = 2**20
_LARGEST_ANSWER = 2**32

_SIZE_BYTES = 8
"""Each answer comes behind its size. An empty one leaves the item to the caller, who reports any trouble."""

_BYTES_AHEAD = 3 * 2**20
_SLOW_SECONDS = 0.7
_NICENESS = 5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


class _Worker:
    """A handle on one process. Whatever goes wrong, its answer is empty and the item is still to do."""

    def __init__(self, modules: Sequence[str]) -> None:
        import subprocess  # the worker itself, which runs this module, has no use for it

        command = [sys.executable, "-P", "-m", __name__, *modules]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE_BYTES
        )
        self._items = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # it only reads
        with suppress(OSError), self._process:
            pass

    def give(self, answering: Answering[_Item], items: Sequence[_Item]) -> None:
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError), self._items:
            self._items.write(pickle.dumps((answering, items)))

    def answer(self) -> bytes:
        if self._answers.closed:
            return b""
        size = int.from_bytes(self._answers.read(_SIZE_BYTES))
        if size > _LARGEST_ANSWER:  # something else has printed there, such as a `sitecustomize`
            self._answers.close()
            return b""
        answer = self._answers.read(size)
        return answer if len(answer) == size else b""


_standing_by: ContextVar[list[_Worker]] = ContextVar("standing_by")


def has_spare_core() -> bool:
    """Tell whether a worker could run beside this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1


@contextmanager
def workers_standing_by(module: str) -> Iterator[None]:
    """Start workers for the next `answers_of_workers`, so that they have loaded a module by then."""
    with ExitStack() as stack:
        token = _standing_by.set(_start_workers(stack, module))
        stack.callback(_standing_by.reset, token)
        yield


def answers_of_workers(answering: Answering[_Item], items: Sequence[_Item]) -> Generator[bytes, None, None]:
    """Give the answer to each item, in order. Close the iterator to stop the workers."""
    with ExitStack() as stack:
        waiting = _standing_by.get([])
        workers = [stack.enter_context(ready) for ready in waiting] or _start_workers(stack)
        waiting.clear()
        for index, chosen in enumerate(workers):
            chosen.give(answering, items[index :: len(workers)])
        turns = cycle(workers)
        for _ in items:
            yield next(turns).answer() if workers else b""


def results_of(
    set_up: Callable[[], Callable[[_Item], _Result]], items: Sequence[_Item]
) -> Generator[_Result, None, None]:
    """Apply the function that `set_up` gives to each item, in order. It may read the store, and not write.

    Once that proves slow, workers do the rest.
    """
    work = set_up()
    began = time.monotonic()
    for done, item in enumerate(items):
        is_slow = time.monotonic() - began > _SLOW_SECONDS
        if is_slow and len(items) > 2 * done and has_spare_core():
            rest = items[done:]
            with closing(answers_of_workers(partial(_pickling, set_up), rest)) as answers:
                for other, answer in zip(rest, answers, strict=True):
                    yield pickle.loads(answer) if answer else work(other)
            return
        yield work(item)


@contextmanager
def _pickling(set_up: Callable[[], Callable[[_Item], object]]) -> Iterator[Callable[[_Item], bytes]]:
    work = set_up()
    yield lambda item: pickle.dumps(work(item))


def _start_workers(stack: ExitStack, *modules: str) -> list[_Worker]:
    try:
        return [stack.enter_context(_Worker(modules)) for _ in range(_MOST_WORKERS)]
    except OSError:
        return []


def _serve(answering: Answering[Any], items: Sequence[object]) -> None:
    """Answer the items on standard output. This is the worker's main loop."""
    unsent: deque[tuple[Future[None], int]] = deque()
    unsent_bytes = 0
    # A pipe holds little, so a thread waits for the caller to take answers while more are worked out.
    with ThreadPoolExecutor(1) as sender, answering() as answer_to:
        for item in items:
            answer = b""
            with suppress(Exception):
                answer = answer_to(item)
            unsent.append((sender.submit(_send, answer), len(answer)))
            unsent_bytes += len(answer)
            while unsent and (unsent[0][0].done() or unsent_bytes > _BYTES_AHEAD):
                sending, size = unsent.popleft()
                sending.result()  # this ends the process if the caller has gone
                unsent_bytes -= size


def _send(answer: bytes) -> None:
    sys.stdout.buffer.write(len(answer).to_bytes(_SIZE_BYTES) + answer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # the one writer must never wait for a core
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    for name in sys.argv[1:]:
        import_module(name)
    _serve(*pickle.load(sys.stdin.buffer))
