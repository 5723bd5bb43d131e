"""What the operator chose, and all that the routes share."""

from __future__ import annotations

import asyncio
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from esdocimg import timing
from esdocimg.errors import EsdocimgError, StoreError, UnreadableError, UsageError
from esdocimg.kibana.address import parse_address
from esdocimg.library import Library
from esdocimg.reading.formats import LockedError
from esdocimg.web.detached import DetachedJobs
from esdocimg.web.monitoring import Metrics
from esdocimg.web.originals import AllowedFiles
from esdocimg.web.pictures import Tiles
from esdocimg.web.replies import Failure

Value = TypeVar("Value")

MOST_JOBS = 2
MOST_OPEN_FILES = 16
"""Files that are being searched page by page. Each may keep a decoder's process."""
MOST_WRITERS = 4
"""On a server. The embedded store takes one at a time."""


@dataclass(frozen=True)
class ServeSettings:
    allow: Sequence[Path] = ()
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    write_token: str | None = field(default=None, repr=False)
    """Without it, nothing can be written."""
    kibana: str | None = field(default=None, repr=False)
    space: str | None = None

    def __post_init__(self) -> None:
        for token in (self.token, self.write_token):
            if token is not None and not re.fullmatch(r"[A-Za-z0-9._~-]{16,}", token):
                raise UsageError("A token must be 16 or more letters, digits, '.', '_', '~' or '-'.")
        if self.token == self.write_token:
            raise UsageError("The token for writing must differ from the one for reading.")
        if self.kibana:
            parse_address(self.kibana, self.space)


class Service:
    def __init__(self, library: Library, settings: ServeSettings, searchers: Executor) -> None:
        self.library, self.settings, self._searchers = library, settings, searchers
        self.originals, self.tiles, self.metrics = AllowedFiles(settings.allow), Tiles(), Metrics()
        self.jobs, self.open_files = asyncio.Semaphore(MOST_JOBS), asyncio.Semaphore(MOST_OPEN_FILES)
        self.detached = DetachedJobs(lambda error: self.failure(error)[0])
        self._writers = asyncio.Semaphore(MOST_WRITERS if library.on_server else 1)
        self.probe: asyncio.Future[bool] | None = None
        """The latest health check."""

    def submit(self, work: Callable[[], Value]) -> Future[Value]:
        """Run it on a searcher's thread in its turn, and record the time of its stages."""
        submitted = time.perf_counter()

        def timed() -> Value:
            start, seconds = time.perf_counter(), defaultdict[str, float](float)
            timing.listener.set(lambda stage, more: seconds.update({stage: seconds[stage] + more}))
            try:
                return work()
            finally:
                if seconds:  # Other work than a search has no stages.
                    seconds.update(queue=start - submitted, other=time.perf_counter() - start - sum(seconds.values()))
                    for stage, total in seconds.items():
                        self.metrics.stages.labels(stage).observe(total)

        return self._searchers.submit(timed)

    async def write(self, work: Callable[[], Value]) -> Value:
        async with self._writers:
            return await run_in_threadpool(work)

    def failure(self, error: EsdocimgError) -> tuple[Failure, int]:
        """What to tell the client, and with which status."""
        if isinstance(error, StoreError):
            self.metrics.store_errors.inc()
        statuses = {UsageError: 400, UnreadableError: 422, StoreError: 503}
        status = next((status for kind, status in statuses.items() if isinstance(error, kind)), 500)
        return Failure(str(error), isinstance(error, LockedError)), status


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
