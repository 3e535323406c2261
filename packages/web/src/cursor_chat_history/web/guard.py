"""Whom the page answers. Other users, other programs and any site in the browser can all reach its port.

The run's token is traded for a cookie. Browsers send a cookie to every port of a host, so the pages lie
under a random path, the root. The cookie is sent only there, and a request needs both.
"""

import hmac
import secrets
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cursor_chat_history.web.rendering import addresses

ROOT_PREFIX = "/run-"
_SECRET_BYTES = 24
_ROOT_BYTES = 12
_COOKIE = "chat-history"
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
}
_NO_TOKEN = (
    "Use the whole address that `cursor-chat-history-mcp open` printed. Each run has a new one.\n"
    "To go to an address of an earlier run, give it to `open` in quotes, or paste it into the search box."
)


def ticket_for(token: str) -> str:
    """Make a stand-in for a token that works once. Whoever has the token can make one."""
    return _signed(secrets.token_hex(_SECRET_BYTES), token)


class Guard:
    """Lets through only requests of this run. It stands before every route, static files included."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.token = secrets.token_urlsafe(_SECRET_BYTES)
        self._cookie = secrets.token_urlsafe(_SECRET_BYTES)
        self._root = ROOT_PREFIX + secrets.token_urlsafe(_ROOT_BYTES)
        self._app = app
        self._used_tickets: set[str] = set()
        ending = "" if port == _HTTP_PORT else f":{port}"
        self._hosts = (f"127.0.0.1{ending}", f"localhost{ending}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")  # `forget` could not reach a browser's copy
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        addresses.root.set(self._root)
        await answer({**scope, "root_path": self._root}, receive, send_with_headers)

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
        first, _, rest = request.scope["path"].removeprefix("/").partition("/")
        is_under_root = _matches_secret(f"/{first}", self._root)
        is_known = is_under_root and _matches_secret(request.cookies.get(_COOKIE, ""), self._cookie)
        offered = request.query_params.get("token")
        if is_reading and offered is not None and (self._accepts(offered) or is_known):
            return self._trade_for_cookie(request, host, rest if is_under_root else request.scope["path"])
        return None if is_known else _refusal(_NO_TOKEN)

    def _accepts(self, offered: str) -> bool:
        if _matches_secret(offered, self.token):
            return True
        is_ticket = _matches_secret(offered, _signed(offered.partition("-of-")[0], self.token))
        if not is_ticket or offered in self._used_tickets:
            return False
        self._used_tickets.add(offered)
        return True

    def _trade_for_cookie(self, request: Request, host: str, path: str) -> Response:
        """Go on to the same page without the token, so that it is not in addresses that the user copies."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        page = f"http://{host}{self._root}/{quote(path.lstrip('/'), safe='/:')}"
        response = RedirectResponse(f"{page}?{query}" if query else page, status_code=303)
        response.set_cookie(_COOKIE, self._cookie, path=f"{self._root}/", httponly=True, samesite="lax")
        return response


def _signed(text: str, token: str) -> str:
    signature = hmac.digest(token.encode(), text.encode(errors="replace"), "sha256")
    return f"{text}-of-{signature.hex()}"


def _matches_secret(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())


def _refusal(reason: str) -> Response:
    return PlainTextResponse(f"{reason}\n", status_code=403)
