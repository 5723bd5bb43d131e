"""Answers that come a JSON line at a time. The work lasts as long as the request, so hanging up cancels it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Generator
from contextlib import aclosing
from functools import partial
from queue import SimpleQueue
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from esdocimg.errors import EsdocimgError
from esdocimg.text import plain
from esdocimg.web import jobs
from esdocimg.web.replies import Line, Stream, encoded
from esdocimg.web.service import Service
from esdocimg.workers.child import Child

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/x-ndjson"


class LineStream(Response):
    """A failure before the first line gets its own status. A later one is the last line."""

    media_type = MEDIA_TYPE

    def __init__(self, service: Service, lines: Stream, progress: bool) -> None:
        super().__init__()
        self._service, self._lines, self._progress = service, lines, progress
        self.raw_headers = [(b"content-type", MEDIA_TYPE.encode()), (b"x-accel-buffering", b"no")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        tasks = asyncio.create_task(self._send(send)), asyncio.create_task(_departure(receive))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if not tasks[0].cancelled():
            tasks[0].result()

    async def _send(self, send: Send) -> None:
        started = False

        async def write(body: bytes, more: bool) -> None:
            nonlocal started
            if not started:
                await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
                started = True
            await send({"type": "http.response.body", "body": body, "more_body": more})

        last = b""
        try:
            async with aclosing(self._lines) as lines:
                async for line in lines:
                    if self._progress or "progress" not in line:
                        await write(encoded(line) + b"\n", True)
        except EsdocimgError as error:
            if not started:
                raise
            logger.warning("An answer broke off: %s", plain(str(error)))
            last = encoded(self._service.failure(error)[0]) + b"\n"
        await write(last, False)


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def in_turns(service: Service, lines: Generator[Line, None, None]) -> Stream:
    """Each line takes its own turn among the searches, so a long file holds up nobody."""
    async with service.open_files:
        try:
            while line := await asyncio.wrap_future(step := service.submit(partial(next, lines, None))):
                yield line
        finally:
            step.add_done_callback(lambda _: lines.close())


async def in_child(service: Service, job: jobs.Job, *arguments: Any) -> Stream:
    """A long job gets a process of its own, which yields the cores to searches and can be ended at any moment."""
    if service.jobs.locked():
        yield {"progress": {"done": 0, "total": None, "waiting": True}}
    async with service.jobs:
        child = Child(SimpleQueue())
        try:
            yield {"progress": {"done": 0, "total": None}}
            await asyncio.to_thread(child.send, jobs.perform, job, service.library, *arguments)
            while (reply := await asyncio.to_thread(child.replies.get)).kind == "value":
                if reply.value:
                    yield reply.value
            if reply.kind != "done":
                raise reply.value
        finally:
            child.kill()
