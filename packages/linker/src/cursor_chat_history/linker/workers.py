"""Sharing long work with other processes: a sync's parsing and redaction, or the choice of many reasons.

A worker is this module run with `-m`. It answers each item that it is sent, in turn. Workers are not
`multiprocessing`'s, which would run again the main module of any program that calls us. Whatever is
imported at the top of this module delays every worker's start.
"""

import gc
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import cycle
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

if TYPE_CHECKING:
    from concurrent.futures import Future

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

Answering: TypeAlias = Callable[[], AbstractContextManager[Callable[[_Item], bytes]]]
"""Sets up, in a worker, the function that answers an item. It must be fit to pickle, as the items must."""
_Asking: TypeAlias = Callable[[_Item], "Future[bytes]"]
"""Leaves an item for the first worker that is free."""

# Two keep the writer busy, and each more costs memory.
_MOST_WORKERS = 2
_PIPE_BYTES = 2**20
_LARGEST_ANSWER = 2**32

_SIZE_BYTES = 8
"""Each answer comes behind its size. An empty one leaves the item to the caller, who reports any trouble."""

_ITEMS_IN_HAND = 2
"""A worker has its next item before it ends one."""
_ITEMS_AHEAD = 128

_TRIAL_SECONDS = 0.1
_WORTH_SHARING_SECONDS = 0.6
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


class _Worker:
    """A handle on one process, which threads may share. Whatever goes wrong, its answer is empty."""

    def __init__(self, answering: Answering[Any]) -> None:
        import subprocess  # the worker itself, which runs this module, has no use for it

        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE_BYTES
        )
        self._items = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._sending = threading.Lock()
        self._receiving = threading.Lock()
        if not self._send(answering):
            self.stop()

    def answer(self, item: object) -> bytes:
        with ExitStack() as turn:
            with self._sending:
                if not self._send(item):
                    return b""
                turn.enter_context(self._receiving)  # before the next is sent, so each gets its own answer
            return self._receive()

    def stop(self) -> None:
        self._process.kill()  # it only reads
        self._process.wait()

    def close(self) -> None:
        self.stop()
        with suppress(OSError), self._process:
            pass

    def _send(self, item: object) -> bool:
        try:
            self._items.write(pickle.dumps(item))
            self._items.flush()
        except (OSError, pickle.PicklingError, AttributeError, TypeError):
            return False
        return True

    def _receive(self) -> bytes:
        if self._process.returncode is not None:
            return b""
        size = int.from_bytes(self._answers.read(_SIZE_BYTES))
        if size > _LARGEST_ANSWER:  # something else has printed there, such as a `sitecustomize`
            self.stop()
            return b""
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
            with ExitStack() as stack:
                ask = _start_workers(stack, answering)
                rest = items[done:]
                yield from _beside_workers(work, rest, ask, decode) if ask else map(work, rest)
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
    ask: _Asking[_Item],
    decode: Callable[[bytes], _Result],
) -> Iterator[_Result]:
    """Give each result in order. Rather than wait for one, take back an item that no worker has begun."""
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


def _start_workers(stack: ExitStack, answering: Answering[_Item]) -> _Asking[_Item] | None:
    """Start workers, which end with the stack. None if they cannot be started."""
    from concurrent.futures import ThreadPoolExecutor

    try:
        count = min(spare_cores(), _MOST_WORKERS)
        workers = [stack.enter_context(closing(_Worker(answering))) for _ in range(count)]
    except OSError:
        return None
    turns = cycle(workers)
    own = threading.local()

    def attend_to_a_worker() -> None:
        own.worker = next(turns)
        own.worker.answer(None)  # until it has started, the items are better left to the caller

    threads = ThreadPoolExecutor(count * _ITEMS_IN_HAND, initializer=attend_to_a_worker)
    stack.callback(threads.shutdown, cancel_futures=True)
    for worker in workers:
        stack.callback(worker.stop)  # first, so that no thread waits for it
    return lambda item: threads.submit(lambda: own.worker.answer(item))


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
