"""Write the files that changed, describing only content that the store does not have."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

from esdocimg.errors import EsdocimgError, InternalError, UnreadableError
from esdocimg.features.record import Description
from esdocimg.ingest.batches import Batch
from esdocimg.ingest.ledger import Ledger
from esdocimg.ingest.outcomes import Outcome, Progress, Status
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.stamps import with_origin
from esdocimg.ingest.worker import Examined, describe_pages, examine
from esdocimg.reading import limits
from esdocimg.reading.formats import NotPictureError
from esdocimg.stores.protocol import FileRecord, Store
from esdocimg.stores.spool import Spool
from esdocimg.workers import Pool

TASK_PAGES = 8
ORIGINS_COMPARED = 100

NEEDS_CONSENT = "the PDF is locked, and its pages would be readable in the store; --store-locked agrees to that"


@dataclass(eq=False)
class Job:
    path: str
    stored: FileRecord | None
    file: Examined = field(default_factory=Examined)
    spool: Spool = field(default_factory=Spool)
    begun: float | None = None


def refusal(path: str, error: EsdocimgError, stored: FileRecord | None) -> Outcome:
    """A file that was a picture when it was stored and is none now has failed, and keeps its pages."""
    return Outcome(path, "skipped" if isinstance(error, NotPictureError) and not stored else "failed", error=str(error))


class Updater:
    """Works through the ledger's queue."""

    def __init__(self, store: Store | None, ledger: Ledger, batch: Batch, settings: Settings, total: int) -> None:
        self._store, self._ledger, self._batch, self._settings = store, ledger, batch, settings
        self._pool: Pool[Job] = Pool(settings.workers)
        self._jobs: set[Job] = set()
        self._uncommitted: dict[str, FileRecord] = {}
        """By digest."""
        self._total, self._files_done, self._pages_done = total, 0, 0

    def run(self) -> Iterator[Outcome]:
        """A copy of a file that is still under way waits for a second round, when the store has the pages."""
        for may_wait in (True, False):
            paths = self._ledger.dequeue()
            while True:
                while self._pool.hungry and (path := next(paths, None)):
                    job = Job(path, self._ledger.stored(path))
                    self._jobs.add(job)
                    self._pool.submit(job, examine, path, self._settings.password)
                if not self._jobs and self._pool.hungry:
                    break
                if (news := self._pool.receive()) and news[0] in self._jobs:
                    yield from self._advance(*news, may_wait)
                if self._batch.due:
                    yield from self._commit()
            yield from self._commit()

    def close(self) -> None:
        self._pool.close()
        for job in self._jobs:
            job.spool.close()

    def _advance(
        self, job: Job, news: Examined | tuple[int, Description] | EsdocimgError, may_wait: bool
    ) -> Iterator[Outcome]:
        try:
            if isinstance(news, EsdocimgError):
                self._pool.cancel(job)
                raise news
            if isinstance(news, Examined):
                self._decide(job, news, may_wait)
            else:
                self._collect(job, *news)
        except (UnreadableError, InternalError) as error:
            self._end(job)
            yield refusal(job.path, error, job.stored)
        self._settings.progress(Progress(self._files_done, self._total, self._pages_done, job.path))

    def _decide(self, job: Job, file: Examined, may_wait: bool) -> None:
        stored = job.stored
        under_way = file.digest in self._uncommitted or any(other.file.digest == file.digest for other in self._jobs)
        job.file = file
        if stored and stored.complete and stored.digest == file.digest:
            retagged = self._settings.tags_after(stored.tags) != stored.tags
            self._write(job, stored, status="updated" if retagged else "unchanged")
        elif origin := self._origin(job):
            self._write(job, origin, status="moved")
        elif twin := next(self._ledger.with_content(file.digest, gone=False), None):
            self._write(job, twin)
        elif under_way and may_wait:
            self._ledger.enqueue(job.path)
            self._end(job, done=False)
        elif file.error:
            raise file.error
        elif file.locked and not self._settings.store_locked:
            raise UnreadableError(NEEDS_CONSENT)
        elif self._settings.dry_run:
            self._write(job)
        else:
            # Every worker that opens an Office file converts it anew, so one does all its pages.
            step = file.pages if file.converted else min(TASK_PAGES, math.ceil(file.pages / self._pool.size))
            for first in range(1, file.pages + 1, step):
                numbers = range(first, min(first + step, file.pages + 1))
                self._pool.submit(job, describe_pages, job.path, file.stamp, self._settings.password, numbers)

    def _origin(self, job: Job) -> FileRecord | None:
        """The gone file that this one was. Of several alike, the one with the most of its path, for the tags' sake."""
        gone = islice(self._ledger.with_content(job.file.digest, gone=True), ORIGINS_COMPARED)
        parts = set(PurePath(job.path).parts)
        return max(gone, key=lambda file: len(parts.intersection(PurePath(file.path).parts)), default=None)

    def _collect(self, job: Job, number: int, page: Description) -> None:
        job.spool.add(number, page)
        job.begun = job.begun or time.monotonic()
        self._pages_done += 1
        if len(job.spool) == job.file.pages:
            self._write(job)
        elif time.monotonic() - job.begun > limits.FILE_SECONDS:
            self._pool.cancel(job)
            raise UnreadableError(f"the file took longer than the limit of {limits.FILE_SECONDS:g} seconds")

    def _write(self, job: Job, twin: FileRecord | None = None, status: Status | None = None) -> None:
        """Store the job's own pages, or those of a stored file with the same content."""
        origin = twin if status == "moved" else None
        tags = (job.stored.tags if job.stored else ()) + (origin.tags if origin else ())
        file = FileRecord(
            self._settings.source,
            job.path,
            with_origin(job.file.stamp, origin) if origin else job.file.stamp,
            job.file.digest,
            twin.pages if twin else job.file.pages,
            self._settings.tags_after(tags),
        )
        pages: Iterable[Description] = self._store.descriptions(twin) if self._store and twin else job.spool
        self._batch.put(file, pages, status or ("updated" if job.stored else "added"))
        self._ledger.forget(job.path)
        self._uncommitted[file.digest] = file
        if origin:
            self._batch.remove(origin, report=False)
            self._ledger.forget(origin.path)
        self._end(job)

    def _end(self, job: Job, done: bool = True) -> None:
        self._jobs.remove(job)
        job.spool.close()
        self._files_done += done

    def _commit(self) -> list[Outcome]:
        outcomes = self._batch.commit()
        self._ledger.remember(self._uncommitted.values())
        self._uncommitted.clear()
        return outcomes
