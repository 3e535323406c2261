"""Listening on the loopback address until the user interrupts."""

import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from cursor_chat_history.linker import History
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.web.refreshing import Refresher
from cursor_chat_history.web.rendering.pages import warm_up
from cursor_chat_history.web.screens.visit import CanResume, Site
from cursor_chat_history.web.serving.guard import Guard
from cursor_chat_history.web.serving.routes import application

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_FINISH = 2


class PageServer:
    """It listens from the moment it is made, so its addresses can be handed out before `run`."""

    def __init__(self, history: History, folder: str, can_resume: CanResume, port: int = 0) -> None:
        """`folder` is where the user is. With no `port`, the system picks a free one."""
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InvalidInputError(f"Port {port} cannot be used: {cause}. Give another, or none.") from error
        # Otherwise a short answer waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port: int = self._socket.getsockname()[1]
        self._refresher = Refresher(history, folder)
        self._guard = Guard(application(Site(history, folder, can_resume, self._refresher)), self._port)

    def url(self, address: str) -> str:
        """Give a page's whole URL, which lets in whoever has it."""
        return self._with_token(address, self._guard.token)

    def url_for_one_use(self, address: str) -> str:
        """Give one for a browser's command line, which other users of the machine can read."""
        return self._with_token(address, self._guard.new_ticket())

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
        with self._socket, suppress(KeyboardInterrupt):
            when_ready()
            threading.Thread(target=warm_up, daemon=True).start()
            uvicorn.Server(config).run([self._socket])
        self._refresher.stop()

    def _with_token(self, address: str, token: str) -> str:
        page, hash_sign, anchor = address.partition("#")
        joint = "&" if "?" in page else "?"
        return f"http://{_LOOPBACK}:{self._port}{page}{joint}token={token}{hash_sign}{anchor}"
