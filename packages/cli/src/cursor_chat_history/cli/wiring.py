"""Where sync meets the timelines."""

import gc
import os
from functools import partial

from cursor_chat_history.hooks.capture.log import log_fault
from cursor_chat_history.hooks.git.checkouts import Checkout, checkout_at
from cursor_chat_history.hooks.sync.progress import Progress, no_progress
from cursor_chat_history.hooks.sync.run import Sync
from cursor_chat_history.store.database import Store

# A sync makes millions of short-lived objects, and few cycles for the collector to find.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def make_sync(store: Store, progress: Progress = no_progress) -> Sync:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    return Sync(store, partial(_write_timelines, store), progress)


def checkout_of(folder: str | None) -> Checkout | None:
    return checkout_at(folder) if folder and os.path.isdir(folder) else None


def _write_timelines(store: Store, observation_keys: list[int]) -> None:
    from cursor_chat_history.claudemd.timelines import Timelines

    try:
        for outcome in Timelines(store).update(observation_keys):
            if outcome.action == "failed":
                log_fault(f"left {outcome.path} alone", outcome.reason)
    except Exception as error:  # the observations are saved, and a sync must not fail for a timeline
        log_fault("writing timelines", error)
