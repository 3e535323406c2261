"""Sharing long work with other processes: a sync's parsing and redaction, or the choice of many reasons.

A worker is this module run with `-m`. It answers each item that it is sent, in turn. Workers are not
`multiprocessing`'s, which would run again the main module of any program that calls us. Whatever is
imported at the top of this module delays every worker's start.
"""

import gc
import os
import pickle
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, TYPE_CHECKING, TypeAlias, TypeVar, cast

if TYPE_CHECKING:
    from concurrent.futures import Future

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

Answering: TypeAlias = Callable[[], AbstractContextManager[Callable[[_Item], bytes]]]
"""Sets up, in a worker, the function that answers an item. It must be fit to pickle, as the items must."""
_Questions: TypeAlias = SimpleQueue["tuple[object, Future[bytes]] | None"]
"""Items that wait for the first worker that is free, each with the place for its answer."""

# Two and the caller keep the one writer busy, and each more costs memory.
_MOST_WORKERS = 2
_PIPE_BYTES = 2**20
_LARGEST_ANSWER = 2**32

_SIZE_BYTES = 8
"""Each answer comes behind its size. An empty one leaves the item to the caller, who reports any trouble."""

_ITEMS_IN_HAND = 3
"""A worker has its next items before it ends one, since our threads must wait for the interpreter."""
_ITEMS_AHEAD = 256
"""Enough for workers to go on while a sync writes a batch."""

_TRIAL_SECONDS = 0.05
_WORTH_SHARING_SECONDS = 0.6
"""About twice what a worker takes to start."""
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


class _Worker:
    """A handle on one process, which threads may share."""

    def __init__(self) -> None:
        import subprocess  # the worker itself, which runs this module, has no use for it

        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE_BYTES
        )
        self._items = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._sending = Lock()
        self._receiving = Lock()

    def close(self) -> None:
        self._process.kill()  # it only reads
        with suppress(OSError), self._process:
            pass

    def send(self, item: object) -> None:
        self._items.write(pickle.dumps(item))
        self._items.flush()

    def answer(self, item: object) -> bytes:
        """Send an item, and wait for its answer. Whatever goes wrong, that is empty."""
        with suppress(Exception), ExitStack() as turn:
            with self._sending:
                self.send(item)
                turn.enter_context(self._receiving)  # before the next is sent, so each gets its own answer
            return self._receive()
        return b""

    def attend_to(self, questions: _Questions) -> None:
        """Answer the questions that have not been taken back, until there is a None."""
        self.answer(None)  # until it has started, the items are better left to the caller
        for item, future in iter(questions.get, None):
            if future.set_running_or_notify_cancel():
                future.set_result(self.answer(item))

    def _receive(self) -> bytes:
        size = int.from_bytes(self._answers.read(_SIZE_BYTES))
        if size > _LARGEST_ANSWER:  # something else has printed there, such as a `sitecustomize`
            self._answers.close()
        answer = self._answers.read(size)
        return answer if len(answer) == size else b""


def results_of(
    set_up: Callable[[], Callable[[_Item], _Result]], items: Sequence[_Item]
) -> Generator[_Result, None, None]:
    """Apply the function that `set_up` gives to each item, in order. It may read the store, and not write."""
    return shared_results(set_up(), items, partial(_pickling, set_up), pickle.loads)


def shared_results(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    answering: Answering[_Item],
    decode: Callable[[bytes], _Result],
) -> Generator[_Result, None, None]:
    """Do the work for each item, in order. Once the rest promises to take long, workers take a share of it.

    Their answers, when decoded, must be what `work` would give. Close the iterator to stop them.
    """
    began = time.monotonic()
    for done, item in enumerate(items):
        if _is_worth_sharing(time.monotonic() - began, done, len(items) - done):
            with _workers_for(answering) as questions:
                yield from _beside_workers(work, items[done:], questions, decode)
            return
        yield work(item)


def spare_cores() -> int:
    """Count the workers that could run beside this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) - 1


def _is_worth_sharing(seconds: float, done: int, left: int) -> bool:
    """Tell whether the items that are left will outlast a worker's start, going by those that are done."""
    if seconds < _TRIAL_SECONDS or left < 2:
        return False
    return seconds * left > _WORTH_SHARING_SECONDS * done and spare_cores() > 0


def _beside_workers(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    questions: _Questions,
    decode: Callable[[bytes], _Result],
) -> Iterator[_Result]:
    """Give each result in order. Rather than wait for one, take back an item that no worker has begun."""
    from concurrent.futures import Future

    def ask(item: _Item) -> Future[bytes]:
        future: Future[bytes] = Future()
        questions.put((item, future))
        return future

    asked = {index: ask(item) for index, item in enumerate(items[:_ITEMS_AHEAD])}
    taken_back: dict[int, _Result] = {}
    for index, item in enumerate(items):
        for later in list(asked):
            if index in taken_back or asked[index].done():
                break
            if asked[later].cancel():
                del asked[later]
                taken_back[later] = work(items[later])
        if index in taken_back:
            result = taken_back.pop(index)
        else:
            try:
                result = decode(asked.pop(index).result())
            except Exception:  # an empty answer too
                result = work(item)
        if index + _ITEMS_AHEAD < len(items):
            asked[index + _ITEMS_AHEAD] = ask(items[index + _ITEMS_AHEAD])
        yield result


@contextmanager
def _workers_for(answering: Answering[_Item]) -> Iterator[_Questions]:
    """Start workers, and give the queue that they take from. If none starts, nothing is taken from it."""
    questions: _Questions = SimpleQueue()
    with ExitStack() as stack:
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            for _ in range(min(spare_cores(), _MOST_WORKERS)):
                worker = stack.enter_context(closing(_Worker()))
                worker.send(answering)
                for _ in range(_ITEMS_IN_HAND):
                    # A pool's threads would keep a server from ending in the middle of a sync.
                    Thread(target=worker.attend_to, args=[questions], daemon=True).start()
                    stack.callback(questions.put, None)
        yield questions


@contextmanager
def _pickling(set_up: Callable[[], Callable[[_Item], object]]) -> Iterator[Callable[[_Item], bytes]]:
    work = set_up()
    yield lambda item: pickle.dumps(work(item))


def _serve(items: IO[bytes], answers: IO[bytes]) -> None:
    """Answer each item, until the caller has gone. This is the worker's main loop."""
    answering = pickle.load(items)
    with answering() as answer_to:
        while True:
            item = pickle.load(items)
            answer = b""
            with suppress(Exception):
                answer = b"" if item is None else answer_to(item)
            answers.write(len(answer).to_bytes(_SIZE_BYTES) + answer)
            answers.flush()


if __name__ == "__main__":
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    _serve(sys.stdin.buffer, sys.stdout.buffer)
