"""The page's server: which screen answers at which address, whom it answers, and how a failure looks.

It listens on the loopback address until the user interrupts. Other users, other programs and any site in the
browser can all reach its port, so every request passes `_Guard`.
"""

import os
import secrets
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias
from urllib.parse import quote, urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cursor_chat_history.linker import History
from cursor_chat_history.store import AmbiguousError, HistoryError, InvalidInputError, NotFoundError
from cursor_chat_history.store.paths import log_fault, log_path
from cursor_chat_history.web.refreshing import Refresher
from cursor_chat_history.web.rendering.pages import static_text, warm_up
from cursor_chat_history.web.screens import (
    commit,
    commit_range,
    conversation,
    file,
    folder,
    home,
    lines,
    links,
    search,
)
from cursor_chat_history.web.screens.visit import CanResume, Site, Visit

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_FINISH = 2

_Screen: TypeAlias = Callable[[Visit], Response]

_PAGES: dict[str, _Screen] = {
    "/": home.show,
    "/search": search.show,
    "/conversation/{conversation:path}": conversation.show,
    "/commit/{commit}": commit.show,
    "/project/{project}/range": commit_range.show,
    "/project/{project}/folder/{path:path}": folder.show,
    "/project/{project}/file/{path:path}": file.show,
    "/project/{project}/work/{path:path}": file.show_work,
}
# These go on from a page that is open, so they wait for no sync.
_FOLLOW_UPS: dict[str, _Screen] = {
    "/project/{project}/reasons/{path:path}": lines.show_reasons,
    "/project/{project}/before/{path:path}": lines.step_back,
    "/project/{project}/diff": commit_range.show_file,
}
_ACTIONS: dict[str, _Screen] = {
    "/commit/{commit}/link": links.add,
    "/commit/{commit}/unlink": links.remove,
}
_STATIC_TYPES = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}

_TOKEN_BYTES = 24
_HTTP_PORT = 80
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _CONTENT_SECURITY_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, our own forms would send no Origin
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",  # `forget` could not reach a copy in the browser's cache
}
_NO_TOKEN = "Use the whole address that `cursor-chat-history-mcp open` printed. Each run has a new one."


class PageServer:
    """Serves the page. It listens once it is made, so its addresses can be handed out before `run`."""

    def __init__(self, history: History, folder: str, can_resume: CanResume, port: int = 0) -> None:
        """Open the port, or with none, any that is free. `folder` is where the user is."""
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InvalidInputError(f"Port {port} cannot be used: {cause}. Give another, or none.") from error
        # Otherwise a short answer waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port: int = self._socket.getsockname()[1]
        self._refresher = Refresher(history, folder)
        self._guard = _Guard(_application(Site(history, folder, can_resume, self._refresher)), self._port)

    def url(self, address: str) -> str:
        """Give a page's whole URL, which lets in whoever has it."""
        return self._with_token(address, self._guard.token)

    def url_for_one_use(self, address: str) -> str:
        """Give a URL that works once, for a browser's command line, which other users can read."""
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


class _Guard:
    """Lets through only requests with the token. It stands before every route, static files included."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.token = secrets.token_urlsafe(_TOKEN_BYTES)
        self._app = app
        self._tickets: list[str] = []
        ending = "" if port == _HTTP_PORT else f":{port}"
        self._hosts = (f"127.0.0.1{ending}", f"localhost{ending}")
        self._cookie = f"chat-history-{port}"  # cookies know no ports

    def new_ticket(self) -> str:
        """Make a token that works once."""
        ticket = secrets.token_urlsafe(_TOKEN_BYTES)
        self._tickets.append(ticket)
        return ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        """Refuse the request, or trade its token for the cookie. None lets it through."""
        host = request.headers.get("host")
        if host not in self._hosts:
            return _refusal(
                f"This page answers only at {self._hosts[0]}. A tunnel needs that port at both ends."
            )
        is_reading = request.method in ("GET", "HEAD")
        if not is_reading and request.headers.get("origin") != f"http://{host}":
            return _refusal("A change can be made only from the page itself.")
        has_cookie = _matches_secret(request.cookies.get(self._cookie, ""), self.token)
        offered = request.query_params.get("token")
        if is_reading and offered is not None and (self._accepts(offered) or has_cookie):
            return self._trade_for_cookie(request, host)
        return None if has_cookie else _refusal(_NO_TOKEN)

    def _accepts(self, offered: str) -> bool:
        for ticket in self._tickets:
            if _matches_secret(offered, ticket):
                self._tickets.remove(ticket)
                return True
        return _matches_secret(offered, self.token)

    def _trade_for_cookie(self, request: Request, host: str) -> Response:
        """Go on to the same page without the token, so that it is not in addresses that the user copies."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        path = quote(request.scope["path"].lstrip("/"), safe="/:")
        response = RedirectResponse(f"http://{host}/{path}?{query}".removesuffix("?"), status_code=303)
        response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
        return response


def _application(site: Site) -> Starlette:
    return Starlette(
        routes=[
            *(_static_route(name, media_type) for name, media_type in _STATIC_TYPES.items()),
            *(_route(site, path, _after_sync(screen), "GET") for path, screen in _PAGES.items()),
            *(_route(site, path, screen, "GET") for path, screen in _FOLLOW_UPS.items()),
            *(_route(site, path, screen, "POST") for path, screen in _ACTIONS.items()),
        ],
        exception_handlers={404: lambda request, _: _no_such_page(Visit(site, request))},
    )


def _static_route(name: str, media_type: str) -> Route:
    return Route(f"/static/{name}", lambda _: Response(static_text(name), media_type=media_type))


def _route(site: Site, path: str, screen: _Screen, method: str) -> Route:
    """Route a path to a screen, and turn its errors into pages."""

    def answer(request: Request) -> Response:
        visit = Visit(site, request)
        try:
            return screen(visit)
        except NotFoundError as error:
            return visit.problem("Not found", str(error), 404)
        except (InvalidInputError, AmbiguousError) as error:
            return visit.problem("That cannot be done", str(error), 400)
        except (HistoryError, OSError) as error:
            return visit.problem("That did not work", str(error), 503)
        except Exception as error:
            log_fault(f"serving {path}", error)
            advice = f"Please report this {type(error).__name__}, with {log_path()}."
            return visit.problem("A fault of ours", advice, 500)

    return Route(path, answer, methods=[method])


def _after_sync(screen: _Screen) -> _Screen:
    """Read what is new first. During a first sync, its progress stands in for every screen."""

    def synced(visit: Visit) -> Response:
        visit.sync = visit.site.refresher.catch_up()
        if not visit.sync.is_first:
            return screen(visit)
        response = visit.page("first_sync.html")
        response.headers["Refresh"] = "1"
        return response

    return synced


def _no_such_page(visit: Visit) -> Response:
    return visit.problem("Not found", "There is no page at this address.", 404)


def _matches_secret(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())


def _refusal(reason: str) -> Response:
    return PlainTextResponse(f"{reason}\n", status_code=403)
