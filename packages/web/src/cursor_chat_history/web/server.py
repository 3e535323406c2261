"""The page's server. It listens on the loopback address until the user interrupts."""

import gc
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from cursor_chat_history.linker import History
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.web.guard import Guard
from cursor_chat_history.web.refreshing import Refresher
from cursor_chat_history.web.rendering.pages import warm_up
from cursor_chat_history.web.routes import application
from cursor_chat_history.web.running import LOOPBACK, Entrance, announced
from cursor_chat_history.web.screens.visit import CanResume, Site

_SECONDS_TO_FINISH = 2
_ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000


class PageServer:
    """Serves the page. It listens once it is made, so its addresses can be handed out before `run`."""

    def __init__(
        self, history: History, folder: str, can_resume: CanResume, port: int = 0, *, is_demo: bool = False
    ) -> None:
        """Open the port, or with none, any that is free. `folder` is where the user is."""
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InvalidInputError(f"Port {port} cannot be used: {cause}. Give another, or none.") from error
        # Otherwise a short answer waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self._store = history.store
        self._refresher = Refresher(history, folder)
        self._guard = Guard(application(Site(history, folder, can_resume, self._refresher, is_demo)), port)
        self.entrance = Entrance(port, self._guard.token)

    def run(self, when_ready: Callable[[], None]) -> None:
        """Serve until Ctrl-C or SIGTERM. Either ends it quietly from the moment `when_ready` is called."""
        config = uvicorn.Config(
            self._guard,
            log_level="critical",  # an access log would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            workers=1,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with self._socket, announced(self._store, self.entrance), suppress(KeyboardInterrupt):
            when_ready()
            threading.Thread(target=_get_ready, daemon=True).start()
            uvicorn.Server(config).run([self._socket])
        self._refresher.stop()


def _get_ready() -> None:
    """Load what pages need, and keep the collector's pauses short. A command has it run seldom, and long."""
    warm_up()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
