"""The user's history, wired to the timelines and context files that follow it, and its servers."""

import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from cursor_chat_history.claudemd.backlog import TIMELINES
from cursor_chat_history.claudemd.marks import may_hold_timeline, without_rows, without_timeline
from cursor_chat_history.cli.startup import BACKGROUND_SYNC
from cursor_chat_history.linker import History, SyncListener, Unwritten
from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import log_fault


def users_history(path: Path | None = None) -> History:
    """Give the history in the user's store, or in the one at `path`."""
    return History(path, _LocalFilesListener())


def serve() -> None:
    """Run the MCP server on the user's history, over standard input and output."""
    if sys.stdin.isatty():
        print(
            "Serving MCP on standard input. For the commands, press Ctrl-C and add --help.", file=sys.stderr
        )
    # These are slow, so they come after the notice.
    from importlib.metadata import version

    from cursor_chat_history.mcp_server.server import serve_stdio

    serve_stdio(users_history(), version("cursor-chat-history-mcp"), BACKGROUND_SYNC)


def serve_editor() -> None:
    """Run the language server on the user's history, over standard input and output."""
    from importlib.metadata import version

    from cursor_chat_history.editor.server import serve_stdio

    serve_stdio(users_history(), version("cursor-chat-history-mcp"), BACKGROUND_SYNC)


class _LocalFilesListener(SyncListener):
    """Keeps timelines and context files in step with the store, and starts background syncs."""

    consumers = (TIMELINES,)

    def may_hold_timeline(self, path: str) -> bool:
        return may_hold_timeline(path)

    def without_timeline(self, text: str) -> str:
        return without_timeline(text)

    def without_rows(self, text: str) -> str:
        return without_rows(text)

    def write_timelines(self, store: Store, in_mid_turn: Collection[int]) -> list[Unwritten]:
        from cursor_chat_history.claudemd.timelines import write_stale_timelines
        from cursor_chat_history.linker.git.checkouts import checkout_of
        from cursor_chat_history.linker.tracing.fate import WorkTreeWithFates

        def work_tree_at(folder: str) -> WorkTreeWithFates | None:
            checkout = checkout_of(folder)
            return WorkTreeWithFates(store, checkout) if checkout else None

        try:
            outcomes = write_stale_timelines(store, work_tree_at, in_mid_turn)
        except Exception as error:  # they are still behind, and a sync must not fail for a timeline
            log_fault("writing timelines", error)
            return [Unwritten("A timeline", "they could not be written")]
        for outcome in outcomes:
            if outcome.action == "failed":
                log_fault(f"left {outcome.path} alone", outcome.reason)
        unwritten = (outcome for outcome in outcomes if outcome.action in ("failed", "postponed"))
        return [Unwritten(str(outcome.path), outcome.reason) for outcome in unwritten]

    def remove_copies_of(self, conversation_ids: Collection[str]) -> None:
        from cursor_chat_history.mcp_server.context_files import remove_context_files

        remove_context_files(conversation_ids)

    def sync_in_background(self) -> None:
        nothing = subprocess.DEVNULL
        subprocess.Popen(
            BACKGROUND_SYNC, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
        )
