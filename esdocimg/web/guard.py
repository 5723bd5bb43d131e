"""Who may ask, how much they may send, and what a browser may do with the answers."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esdocimg.web.replies import Failure, Json

UPLOAD_LIMIT = 100_000_000
"""Bytes. A 200-megapixel phone picture has about half as many."""

_FORM_BYTES = 10_000
"""Room for the multipart framing around a picture."""

TOO_LARGE = f"The file is larger than {UPLOAD_LIMIT // 10**6} MB."

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def session_cookie(token: str) -> tuple[str, str]:
    """The name and value that stand for a token. Browsers share cookies among ports, so the name differs too."""
    name, value = (hmac.new(token.encode(), use, hashlib.sha256).hexdigest() for use in (b"name", b"value"))
    return f"esdocimg-{name[:8]}", value


class Guard:
    """Middleware. With a token, only the page's own files, which tell nothing of the library, are public."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > UPLOAD_LIMIT + _FORM_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request) -> Json | None:
        host = request.headers.get("host", "").lower()
        # A site whose name is made to resolve to this machine shows in Host. It would not have the token.
        if self._token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return Json(Failure("Without a token, this server answers only to localhost and loopback addresses."), 403)
        if request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return Json(Failure("Pages of other sites may not use this server."), 403)
        path = request.scope["path"]
        if not (path in ("/", "/openapi.json") or path.startswith("/static/") or self._knows_token(request)):
            return Json(Failure("The token is missing or wrong."), 401, {"www-authenticate": "Bearer"})
        if int(request.headers.get("content-length", 0)) > UPLOAD_LIMIT + _FORM_BYTES:
            return Json(Failure(TOO_LARGE), 413)
        return None

    def _knows_token(self, request: Request) -> bool:
        if self._token is None:
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return hmac.compare_digest(given.encode(), self._token.encode())
        name, value = session_cookie(self._token)
        return hmac.compare_digest(request.cookies.get(name, "").encode(), value.encode())
