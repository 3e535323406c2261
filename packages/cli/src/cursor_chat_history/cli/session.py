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
    from cursor_chat_history.linker.recall.settings import RecallSettings


def opened() -> History:
    """Give the user's history as it is stored, without a sync."""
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
    """Sync, with progress and any problems shown on stderr."""
    with terminal.progress() as progress:
        result = history.sync(folder, progress, writes_timelines=writes_timelines)
    for problem in result.problems:
        terminal.warn(problem)
    return result


def update_embeddings(history: History) -> None:
    """Index what is new. A model that cannot be run gives a warning, and does not fail the sync."""
    try:
        with terminal.progress() as progress:
            history.embeddings.index(progress)
    except HistoryError as error:
        terminal.warn(f"Meanings were not indexed. {error}")


def work_tree_at(folder: str) -> WorkTree | None:
    from cursor_chat_history.linker.git.commands import WorkTree

    return WorkTree.at(folder)


def required_work_tree(folder: Path) -> WorkTree:
    """Give the work tree that holds a folder, or raise an error that says what to do."""
    work_tree = work_tree_at(str(folder))
    if work_tree is None:
        raise InvalidInputError(
            f"{folder.absolute()} is not in a git repository. Run this in one, or give --repo."
        )
    return work_tree


def timelines_of(history: History, work_tree: WorkTree) -> Timelines:
    from cursor_chat_history.claudemd.timelines import Timelines
    from cursor_chat_history.linker.git.checkouts import Checkout
    from cursor_chat_history.linker.tracing.fate import WorkTreeWithFates

    with_fates = WorkTreeWithFates(history.store, Checkout(work_tree.top, work_tree.git_dir))
    return Timelines(history.store, history.repository_key(work_tree.top), with_fates)


def recall_settings_of(history: History, work_tree: WorkTree) -> RecallSettings | None:
    """Give a repository's settings for recall. None if the user has not said either way."""
    for settings in history.recall_settings():
        if settings.git_dir == work_tree.git_dir:
            return settings
    return None


def announce_download(folder: Path) -> None:
    """Say that the sentence model is about to be downloaded."""
    from cursor_chat_history.cli.views.reports import from_home
    from cursor_chat_history.linker.embeddings.stored import DEFAULT_MODEL, DEFAULT_MODEL_MEGABYTES

    terminal.hint(
        f"Downloading {DEFAULT_MODEL} ({DEFAULT_MODEL_MEGABYTES} MB) from Hugging Face "
        f"to {from_home(folder)}. Nothing of yours is sent."
    )
