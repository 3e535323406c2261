"""What a command starts with: the user's history, and the repository that it is run in.

The other packages are imported only when one is needed, so that `--help` is quick.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views import terminal
from cursor_chat_history.store import HistoryError, InvalidInputError

if TYPE_CHECKING:
    from cursor_chat_history.claudemd.timelines import Timelines
    from cursor_chat_history.linker import History, SyncResult
    from cursor_chat_history.linker.git.commands import WorkTree


def opened() -> History:
    from cursor_chat_history.cli.wiring import users_history

    return users_history()


@contextmanager
def refreshed(folder: str | None = None, *, waits: bool = False) -> Iterator[History]:
    """Give the history, brought up to date. Only a command that `waits` is held up by another process."""
    with opened() as history:
        with terminal.progress() as progress:
            freshness = history.refresh(folder or os.getcwd(), progress, waits=waits)
        for problem in freshness.problems:
            terminal.warn(problem)
        if not freshness.is_complete:
            terminal.warn("The answer may be out of date: the store is busy or cannot be written just now.")
        yield history


def sync(history: History, folder: str, *, writes_timelines: bool = True) -> SyncResult:
    with terminal.progress() as progress:
        result = history.sync(folder, progress, writes_timelines=writes_timelines)
    for problem in result.problems:
        terminal.warn(problem)
    return result


def update_embeddings(history: History) -> None:
    """A model that cannot be run is no reason for the rest of a sync to count as failed."""
    try:
        with terminal.progress() as progress:
            history.embeddings.index(progress)
    except HistoryError as error:
        terminal.warn(f"Meanings were not indexed. {error}")


def work_tree_at(folder: str) -> WorkTree | None:
    from cursor_chat_history.linker.git.commands import WorkTree

    return WorkTree.at(folder)


def required_work_tree(folder: Path) -> WorkTree:
    work_tree = work_tree_at(str(folder))
    if work_tree is None:
        raise InvalidInputError(
            f"{folder.absolute()} is not in a git repository. Run this in one, or give --repo."
        )
    return work_tree


def timelines_of(history: History, work_tree: WorkTree) -> Timelines:
    from cursor_chat_history.claudemd.timelines import Timelines

    return Timelines(history.store, history.repository_key(work_tree.top), work_tree)
