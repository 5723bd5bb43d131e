"""Drop the clients that keep the server waiting, so that they hold no socket and no temporary file for long."""

from __future__ import annotations

import asyncio
import logging
import time
from http import HTTPStatus
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from esdocimg.web.replies import Failure, Json

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 30.0
LEAST_BYTES = 10_000
"""A client that the server waits for must send this much within PATIENCE_SECONDS, or take some of its reply."""
MOST_CONNECTIONS = 256
"""With an upload's temporary file each, they stay within the usual limit of 1,024 open files."""
MOST_HELD_BYTES = 10**9
"""Of all the requests that are not yet answered."""

_SMALL_BYTES = 1 << 16


class GuardedProtocol(H11Protocol):
    """Past either limit, the client that has kept the server waiting longest makes room."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._held = 0
        self._progressed()
        self._timer = self.loop.call_later(PATIENCE_SECONDS / 4, self._check)
        if len(self._open()) > MOST_CONNECTIONS:
            self._make_room(self._open())

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received >= LEAST_BYTES:
            self._progressed()
        super().data_received(data)
        self._held += len(data) * self._answering
        while self._held > _SMALL_BYTES and sum(each._held for each in self._open()) > MOST_HELD_BYTES:
            self._make_room([each for each in self._open() if each._held > _SMALL_BYTES])

    def resume_writing(self) -> None:
        self._progressed()
        super().resume_writing()

    def on_response_complete(self) -> None:
        self._held = 0
        self._progressed()
        super().on_response_complete()

    def _progressed(self) -> None:
        self._since, self._received = time.monotonic(), 0
        self._unsent = self.transport.get_write_buffer_size()

    def _open(self) -> list[GuardedProtocol]:
        return [each for each in cast(set[GuardedProtocol], self.connections) if not each.transport.is_closing()]

    @property
    def _answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def _waiting(self) -> bool:
        """Whether it is the client's turn: to ask, to send the rest, or to read."""
        return not self._answering or (self.cycle.more_body and not self.flow.read_paused) or self.flow.write_paused

    def _check(self) -> None:
        self._timer = self.loop.call_later(PATIENCE_SECONDS / 4, self._check)
        if not self._waiting or self.transport.get_write_buffer_size() != self._unsent:
            self._progressed()
        elif time.monotonic() - self._since > PATIENCE_SECONDS:
            self._drop(HTTPStatus.REQUEST_TIMEOUT, "The upload stalled.")

    def _make_room(self, among: list[GuardedProtocol]) -> None:
        slowest = min((each for each in among if each._waiting), key=lambda each: each._since, default=self)
        slowest._drop(HTTPStatus.SERVICE_UNAVAILABLE, "The server is busy. Try again.")

    def _drop(self, status: HTTPStatus, cause: str) -> None:
        if self._answering and not self.cycle.response_started:
            logger.warning("Dropped a request with %d: %s", status, cause)
            body = bytes(Json(Failure(cause)).body)
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\ncontent-type: application/json\r\n"
            self.transport.write(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
        self._held = 0
        self.transport.abort()
