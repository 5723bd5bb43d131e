"""Jobs that outlive their request, so that a reload or a lost connection does not end them."""

from __future__ import annotations

import asyncio
import logging
import secrets
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import IO

from starlette.exceptions import HTTPException

from esdocimg.errors import EsdocimgError
from esdocimg.text import plain
from esdocimg.web.replies import BUG, Failure, Line, Stream, encoded

logger = logging.getLogger(__name__)

KEPT_SECONDS = 15 * 60
"""A job that nobody has asked after for so long is ended and forgotten."""
MOST_RUNNING = 8
"""Those that wait their turn count too, since each holds its upload in memory."""
MOST_KEPT, MOST_BYTES = 100, 2_000_000_000

_CHUNK_BYTES = 1 << 18

Explain = Callable[[EsdocimgError], Failure]


class DetachedJob:
    """Its lines wait in an unnamed temporary file, which goes when its `task` ends."""

    def __init__(self, lines: Stream, explain: Explain) -> None:
        self.running = True
        self._progress: Line = {"done": 0, "total": None}
        self._failure: Failure | None = None
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._ends = [0]
        """Where each line begins in the file, and where the last one ends."""
        self.task = asyncio.create_task(self._live(lines, explain))
        self.task.add_done_callback(self._ended)
        self._expiry = self.task.get_loop().call_later(KEPT_SECONDS, self.task.cancel)

    @property
    def size(self) -> int:
        return self._ends[-1]

    def prolong(self) -> None:
        self._expiry.cancel()
        self._expiry = self.task.get_loop().call_later(KEPT_SECONDS, self.task.cancel)

    async def read(self, after: int) -> AsyncIterator[bytes]:
        """The lines so far but the first `after`; then the job's state, or its failure."""
        start, end = self._ends[min(after, len(self._ends) - 1)], self.size
        last = self._failure or {"progress": self._progress, "running": self.running}
        for at in range(start, end, _CHUNK_BYTES):
            if self._file.closed:
                return
            self._file.seek(at)
            yield self._file.read(min(_CHUNK_BYTES, end - at))
        yield encoded(last) + b"\n"

    async def _live(self, lines: Stream, explain: Explain) -> None:
        try:
            async with aclosing(lines):
                async for line in lines:
                    self._record(line)
        except EsdocimgError as error:
            logger.warning("A job failed: %s", plain(str(error)))
            self._failure = explain(error)
        except Exception:
            logger.exception("A job met a bug.")
            self._failure = BUG
        self.running = False
        await asyncio.Future()  # It keeps its lines until it is cancelled.

    def _record(self, line: Line) -> None:
        if "progress" in line:
            self._progress = line["progress"]
            return
        try:
            self._file.seek(self.size)
            self._file.write(encoded(line) + b"\n")
            self._file.flush()
        except OSError as error:
            raise EsdocimgError(f"The server cannot keep the answer: {error.strerror}.") from error
        self._ends.append(self._file.tell())

    def _ended(self, _: object) -> None:
        self._expiry.cancel()
        with suppress(OSError):  # A write that failed fails again.
            self._file.close()


class DetachedJobs:
    """A job's key is its only guard against others who have the token. Use this on the event loop alone."""

    def __init__(self, explain: Explain) -> None:
        self._explain = explain
        self._jobs: dict[str, DetachedJob] = {}

    def start(self, lines: Stream) -> str:
        """Start a job and give its key. Past a limit the new job is refused, so that nobody loses an earlier one."""
        jobs = self._jobs.values()
        running, size = sum(job.running for job in jobs), sum(job.size for job in jobs)
        if running >= MOST_RUNNING or len(jobs) >= MOST_KEPT or size >= MOST_BYTES:
            raise HTTPException(503, "The server holds too many jobs. Discard one that you no longer need, or wait.")
        key = secrets.token_urlsafe(24)
        job = self._jobs[key] = DetachedJob(lines, self._explain)
        job.task.add_done_callback(lambda _: self._jobs.pop(key))
        return key

    def get(self, key: str) -> DetachedJob:
        if (job := self._jobs.get(key)) is None:
            raise HTTPException(
                404, f"The server no longer has this job. It keeps one for {KEPT_SECONDS // 60} minutes unattended."
            )
        job.prolong()
        return job
