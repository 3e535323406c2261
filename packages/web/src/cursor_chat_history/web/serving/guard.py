"""Whom the page answers. Other users, other programs and any site in the browser can all reach its port."""

import secrets
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TOKEN_BYTES = 24
_HTTP_PORT = 80
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, our own forms would send no Origin
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",  # `forget` could not reach a copy in the browser's cache
}
_NO_TOKEN = "Use the whole address that `cursor-chat-history-mcp open` printed. Each run has a new one."


class Guard:
    """Stands before every route, the stylesheet and the script included."""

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

        answer = self._own_answer(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """Refuse the request, or trade its token for the cookie. None lets it through."""
        host = request.headers.get("host")
        if host not in self._hosts:
            return _refusal(
                f"This page answers only at {self._hosts[0]}. A tunnel needs that port at both ends."
            )
        is_reading = request.method in ("GET", "HEAD")
        if not is_reading and request.headers.get("origin") != f"http://{host}":
            return _refusal("A change can be made only from the page itself.")
        has_cookie = _is_same(request.cookies.get(self._cookie, ""), self.token)
        offered = request.query_params.get("token")
        if is_reading and offered is not None and (self._accepts(offered) or has_cookie):
            return self._trade(request, host)
        return None if has_cookie else _refusal(_NO_TOKEN)

    def _accepts(self, offered: str) -> bool:
        for ticket in self._tickets:
            if _is_same(offered, ticket):
                self._tickets.remove(ticket)
                return True
        return _is_same(offered, self.token)

    def _trade(self, request: Request, host: str) -> Response:
        """Go on to the same page without the token, so that it is not in addresses that the user copies."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        path = quote(request.scope["path"].lstrip("/"), safe="/:")
        response = RedirectResponse(f"http://{host}/{path}?{query}".removesuffix("?"), status_code=303)
        response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
        return response


def _is_same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())


def _refusal(reason: str) -> Response:
    return PlainTextResponse(f"{reason}\n", status_code=403)
