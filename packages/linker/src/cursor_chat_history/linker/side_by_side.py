"""Doing the parts of a long answer at the same time. One is mostly git's work, and another Python's."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, copy_context
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_SECONDS_A_TURN = 0.0005
"""A thread that runs git waits for the interpreter a dozen times, and by default for 5 ms each time."""


@contextmanager
def other_threads() -> Iterator["Executor"]:
    """Give threads that work beside this one. They have its context, and have ended when the block has."""
    from concurrent.futures import ThreadPoolExecutor

    sys.setswitchinterval(min(sys.getswitchinterval(), _SECONDS_A_TURN))
    count = max(2, os.cpu_count() or 1)
    with ThreadPoolExecutor(count, initializer=_take_over, initargs=(copy_context(),)) as pool:
        yield pool


def each_side_by_side(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Do the work for each item, and give the results in order."""
    if len(items) < 2:
        return list(map(work, items))
    with other_threads() as pool:
        return list(pool.map(work, items))


def _take_over(context: Context) -> None:
    for variable, value in context.items():
        variable.set(value)
