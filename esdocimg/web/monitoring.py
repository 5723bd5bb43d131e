"""What an operator sees of the server: a log line for each request, and metrics for Prometheus."""

from __future__ import annotations

import logging
import time

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esdocimg.search.records import SearchResult
from esdocimg.text import plain

logger = logging.getLogger(__name__)

VERDICTS = ("match", "ambiguous", "similar", "unconfirmed", "unreadable")
CLIENT_LEFT = 499
"""As in nginx's log."""


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.searches = Counter("esdocimg_searches", "Pictures searched, by verdict.", ["verdict"], registry=registry)
        self.stages = Histogram("esdocimg_stage_seconds", "Time in a search's stages.", ["stage"], registry=registry)
        self.store_errors = Counter("esdocimg_store_errors", "Failures of the store.", registry=registry)
        self.requests = Histogram(
            "esdocimg_request_seconds", "Time to answer a request.", ["handler", "status"], registry=registry
        )
        for verdict in VERDICTS:
            self.searches.labels(verdict)

    def searched(self, result: SearchResult) -> None:
        verdict = result.hits[0].verdict if result.hits else "unconfirmed"
        self.searches.labels("unreadable" if result.error else "ambiguous" if result.ambiguous else verdict).inc()


class Monitor:
    """Middleware. It logs no header, query or upload, since those hold tokens, passwords and users' fields."""

    def __init__(self, app: ASGIApp, metrics: Metrics, tokens: tuple[str | None, ...]) -> None:
        self._app, self._metrics, self._tokens = app, metrics, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 0

        async def noting_departure() -> Message:
            nonlocal status
            message = await receive()
            if message["type"] == "http.disconnect":
                status = status or CLIENT_LEFT
            return message

        async def noting_reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = status or message["status"]
            await send(message)

        try:
            await self._app(scope, noting_departure, noting_reply)
        finally:
            seconds, status = time.perf_counter() - start, status or 500
            self._metrics.requests.labels(getattr(scope.get("route"), "name", "other"), status).observe(seconds)
            client = (scope.get("client") or ["-"])[0]
            line = f"{client} {scope['method']} {scope['path']} {status} {1000 * seconds:.0f} ms"
            if status != CLIENT_LEFT and (cause := scope.get("state", {}).get("failure")):
                line += f": {cause}"
            for token in filter(None, self._tokens):  # A program that escapes a link's # makes it part of the path.
                line = line.replace(token, "***")
            logger.log(logging.ERROR if status >= 500 else logging.INFO, "%s", plain(line))
