"""Where the MCP server meets sync and git."""

import os
import sys
import threading
from contextlib import suppress
from importlib.metadata import version
from typing import TYPE_CHECKING

from cursor_chat_history.cli import BACKGROUND_SYNC
from cursor_chat_history.mcp_server.backend import Freshness
from cursor_chat_history.mcp_server.project import current_project
from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.file_lines import FileName, LineRange

if TYPE_CHECKING:
    from cursor_chat_history.hooks.sync.brief_refresh import BriefRefresher
    from cursor_chat_history.store.database import Store
    from cursor_chat_history.store.queries.scope import Scope

_WARM_UP_AFTER_SECONDS = 0.5


class LocalBackend:
    """Opens the store on first use: importing SQLModel would add half as much again to the handshake."""

    def __init__(self) -> None:
        self._opening = threading.Lock()
        self._refresher: BriefRefresher | None = None

    @property
    def store(self) -> "Store":
        return self._opened().sync.store

    def refresh(self, project: str | None) -> Freshness:
        refresher = self._opened()
        from cursor_chat_history.cli.wiring import checkout_of

        return refresher.refresh(checkout_of(project))

    def record_commit(self, revision: str, project: str | None) -> str:
        from cursor_chat_history.cli.wiring import checkout_of
        from cursor_chat_history.hooks.sync.on_demand import record_commit

        return record_commit(self._opened().sync, revision, checkout_of(project))

    def name_file(self, given: str, project: str | None) -> FileName:
        from cursor_chat_history.hooks.sync.on_demand import name_file

        return name_file(given, project)

    def blame(self, name: FileName, start: int, end: int) -> LineRange:
        from cursor_chat_history.hooks.sync.on_demand import blame_lines

        return blame_lines(self._opened().sync, name, start, end)

    def scope_of(self, project: str | None) -> "Scope | None":
        from cursor_chat_history.cli.wiring import checkout_of
        from cursor_chat_history.hooks.git.checkouts import real_path
        from cursor_chat_history.store.queries.projects import as_folder
        from cursor_chat_history.store.queries.scope import Scope
        from cursor_chat_history.store.recording.files import is_within

        # An editor with no folder open starts us in the home folder, or above it.
        home = real_path(os.path.expanduser("~"))
        if project is None or is_within(home, real_path(project)):
            return None
        checkout = checkout_of(project)
        if checkout and not is_within(home, checkout.top):
            return Scope(checkout.top, checkout.git_dir)
        return Scope(as_folder(project) or project)

    def rest(self) -> None:
        if self._refresher:
            self._refresher.sync.store.close()

    def warm_up(self) -> None:
        with suppress(HistoryError):  # the first tool call will report it
            self.refresh(current_project())
        self.rest()

    def _opened(self) -> "BriefRefresher":
        with self._opening:
            if self._refresher is None:
                from cursor_chat_history.cli.wiring import make_sync
                from cursor_chat_history.hooks.sync.brief_refresh import BriefRefresher
                from cursor_chat_history.store.database import Store

                self._refresher = BriefRefresher(make_sync(Store.open()), BACKGROUND_SYNC)
            return self._refresher


def serve() -> None:
    if sys.stdin.isatty():
        print(
            "Serving MCP on standard input. For the commands, press Ctrl-C and add --help.", file=sys.stderr
        )
    from cursor_chat_history.mcp_server.server import build_server

    backend = LocalBackend()
    server = build_server(backend, version("cursor-chat-history-mcp"))
    warm_up = threading.Timer(_WARM_UP_AFTER_SECONDS, backend.warm_up)
    warm_up.daemon = True
    warm_up.start()
    with suppress(KeyboardInterrupt):
        server.run()
