"""Who may ask, how much they may send, and what a browser may do with the answers."""

from __future__ import annotations

import hashlib
import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esdocimg.web.replies import Failure, refusal

UPLOAD_LIMIT = 100_000_000
"""Bytes. A 200-megapixel phone picture has about half as many."""

_FORM_BYTES = 10_000
"""Room for the multipart framing around a picture."""

TOO_LARGE = f"The file is larger than {UPLOAD_LIMIT // 10**6} MB."

DOCUMENTS = "/api/documents/"
"""All that writes lies below this."""

_PUBLIC = re.compile(r"/(openapi\.json|health|static/.*)?")

_CHALLENGE = {"www-authenticate": "Bearer"}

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


def session_cookie(token: str) -> tuple[str, str]:
    """The name and value that stand for a token. Browsers share cookies among ports, so the name differs too."""
    name, value = (hmac.new(token.encode(), use, hashlib.sha256).hexdigest() for use in (b"name", b"value"))
    return f"esdocimg-{name[:8]}", value


class Guard:
    """Middleware. Only the page's own files, the API's description and the health check need no token.

    That holds on loopback too, which the machine's other users reach, and so does a site whose name resolves to it.
    """

    def __init__(self, app: ASGIApp, token: str, write_token: str | None) -> None:
        self._app, self._token, self._write_token = app, token, write_token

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

        app = self._app
        try:
            self._admit(request := Request(scope))
        except HTTPException as error:
            app = refusal(request, Failure(error.detail), error.status_code, error.headers)
        await app(scope, receive_within_limit, send_with_headers)

    def _admit(self, request: Request) -> None:
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        if request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(
                403, "Pages of other sites may not use this server. A proxy must pass Host on as it is."
            )
        if path.startswith(DOCUMENTS):
            if self._write_token is None:
                raise HTTPException(403, "This server only reads. To add and remove, start it with --writable.")
            if not _same(_bearer(request), self._write_token):
                raise HTTPException(401, "The token for writing is missing or wrong.", _CHALLENGE)
        elif not (_PUBLIC.fullmatch(path) or self._may_read(request)):
            raise HTTPException(401, "The token is missing or wrong.", _CHALLENGE)
        if int(request.headers.get("content-length", 0)) > UPLOAD_LIMIT + _FORM_BYTES:
            raise HTTPException(413, TOO_LARGE)

    def _may_read(self, request: Request) -> bool:
        if (given := _bearer(request)) is not None:
            return _same(given, self._token)
        name, value = session_cookie(self._token)
        return _same(request.cookies.get(name), value)


def _bearer(request: Request) -> str | None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return given if scheme.lower() == "bearer" else None


def _same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode())
