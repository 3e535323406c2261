"""What a command starts with: the store, brought up to date, and the repository that it is run in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cursor_chat_history.cli.views import terminal
from cursor_chat_history.cli.wiring import checkout_of, make_sync
from cursor_chat_history.hooks.git.checkouts import Checkout
from cursor_chat_history.hooks.sync.run import Sync
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import CorruptStoreError, InvalidInputError, StoreError


def current_checkout() -> Checkout | None:
    return checkout_of(os.getcwd())


def required_checkout(folder: Path) -> Checkout:
    if checkout := checkout_of(str(folder)):
        return checkout
    raise InvalidInputError(
        f"{folder.absolute()} is not in a git repository. Run this in one, or give --repo."
    )


@contextmanager
def opened() -> Iterator[Sync]:
    with Store.open() as store:
        yield make_sync(store)


@contextmanager
def refreshed(checkout: Checkout | None = None, *, write_timelines: bool = True) -> Iterator[Sync]:
    """A store that cannot be written, say on a full disk, can still answer from what it has."""
    with Store.open() as store:
        with terminal.progress() as progress:
            try:
                sync = make_sync(store, progress)
                sync.writes_timelines = write_timelines
                problems = sync.refresh(checkout or current_checkout())
            except CorruptStoreError:
                raise
            except StoreError as error:
                problems = [f"The answer may be out of date. {error}"]
        for problem in problems:
            terminal.warn(problem)
        yield make_sync(store)
