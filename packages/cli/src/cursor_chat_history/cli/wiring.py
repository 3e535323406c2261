"""Where sync meets the timelines and the server's context files."""

import gc
import os
from dataclasses import dataclass

from cursor_chat_history.hooks.capture.log import log_fault
from cursor_chat_history.hooks.git.checkouts import Checkout, checkout_at
from cursor_chat_history.hooks.sync.progress import Progress, no_progress
from cursor_chat_history.hooks.sync.run import Sync
from cursor_chat_history.store.database import Store

# A sync makes millions of short-lived objects, and few cycles for the collector to find.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def make_sync(store: Store, progress: Progress = no_progress) -> Sync:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    return Sync(store, _LocalCopies(store), progress)


def checkout_of(folder: str | None) -> Checkout | None:
    return checkout_at(folder) if folder and os.path.isdir(folder) else None


@dataclass(frozen=True)
class _LocalCopies:
    store: Store

    def write_timelines(self) -> None:
        from cursor_chat_history.claudemd.timelines import Timelines

        try:
            for outcome in Timelines(self.store).write_owed():
                if outcome.action == "failed":
                    log_fault(f"left {outcome.path} alone", outcome.reason)
        except Exception as error:  # they are still owed, and a sync must not fail for a timeline
            log_fault("writing timelines", error)

    def remove_context_files(self, conversation_ids: list[str]) -> None:
        from cursor_chat_history.mcp_server.context.folder import remove_context_files

        remove_context_files(conversation_ids)
