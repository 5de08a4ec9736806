"""Keeping other pages and other users away from a local server. The recordings show identifiable people."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}
# A page that was reached from a file does not get a SameSite=Strict cookie after a redirect, but does after this.
ONWARD = '<!doctype html><link rel="icon" href="/icon.svg"><meta http-equiv="refresh" content="0; url=/">'


class Guard:
    """Every request needs the right Host and the token; anything but a plain read also needs the right Origin."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._cookie = f"handspan-{port}"  # cookies are shared between the ports of a host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *((n.encode(), v.encode()) for n, v in HEADERS.items())]
            await send(message)

        await (self._intercept(HTTPConnection(scope)) or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        is_read = request.scope.get("method") in ("GET", "HEAD")
        # A program, unlike a page, sends no Origin and has no cookie.
        if (
            request.scope["type"] == "websocket"
            and host in self._hosts
            and origin is None
            and self._is_token(request.query_params.get("token"))
        ):
            return None
        if host not in self._hosts or (origin != f"http://{host}" and not (is_read and origin is None)):
            return PlainTextResponse("This server answers only its own page.", 403)
        if is_read and self._is_token(request.query_params.get("token")):
            response = HTMLResponse(ONWARD)
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
            return response
        if not self._is_token(request.cookies.get(self._cookie)):
            return PlainTextResponse("Open the address that Handspan printed.", 403)
        return None

    def _is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(), self._token.encode())
