"""A process that parses and redacts for a sync. It takes a list of tasks, and answers each in turn."""

import gc
import os
import pickle
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.sync.reading.preparing import Preparer, Task
from cursor_chat_history.readers.formats import keeping_databases_open

SIZE_BYTES = 8
"""Each answer comes behind its size. An empty one leaves the task to the sync, which reports any trouble."""

_BYTES_AHEAD = 3 * 2**20
_NICENESS = 5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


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


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # the one writer must never wait for a core
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    serve(pickle.load(sys.stdin.buffer))
