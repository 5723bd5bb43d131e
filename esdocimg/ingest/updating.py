"""Write the files that changed, describing only content that the store does not have."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol

from esdocimg.errors import (
    DamagedError,
    EsdocimgError,
    FieldError,
    InternalError,
    MissingDocumentError,
    UnreadableError,
)
from esdocimg.features.record import FORMAT_VERSION, Description
from esdocimg.ingest.batches import GONE, MOVED, Batch
from esdocimg.ingest.labels import Labels
from esdocimg.ingest.ledger import name_of
from esdocimg.ingest.moving import Moves
from esdocimg.ingest.outcomes import Outcome, Progress, Status
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.stamps import same_stamp, with_origin
from esdocimg.ingest.worker import FileSummary, describe_pages, examine
from esdocimg.reading import limits
from esdocimg.reading.formats import LockedError, NotPictureError
from esdocimg.stores import versions
from esdocimg.stores.fields import Kinds
from esdocimg.stores.protocol import FileRecord, Store
from esdocimg.stores.spool import Spool
from esdocimg.workers import Pool

TASK_PAGES = 8
LOOKS = 3
AHEAD = 16
"""How many files a worker may have under way, most of them copies that wait for the first."""

NEEDS_CONSENT = "the PDF is locked, and its pages would be readable in the store; --store-locked agrees to that"


class Known(Protocol):
    """What the store holds, by path or by id."""

    def stored(self, name: str) -> FileRecord | None: ...

    def twin(self, digest: str) -> FileRecord | None: ...

    def forget(self, file: FileRecord) -> None: ...

    def remember(self, records: Iterable[FileRecord]) -> None: ...


@dataclass(eq=False)
class FileJob:
    file: FileRecord
    """How it is to be stored, but for its pages and labels. It has a digest if that is known without reading."""
    content: str | None
    """The path to read. None changes only the labels and the name."""
    labels: Labels
    temporary: bool = False
    """The content is a copy of ours, to be deleted."""
    error: EsdocimgError | None = None
    """Why it is known not to be readable."""
    supersedes: bool = False
    """The stored pages go if it has other content now, even if that cannot be read."""

    stored: FileRecord | None = None
    examined: FileSummary | None = None
    spool: Spool | None = None
    described: int = 0
    begun: float | None = None
    followers: list[FileJob] = field(default_factory=list)
    """Those with the same content, which wait for this one's pages."""


class DescribedPages(NamedTuple):
    length: int
    format: int
    read: Callable[[], Iterable[Description]]


def is_current(file: FileRecord) -> bool:
    return bool(file.pages) and file.complete and file.format == FORMAT_VERSION


def _lies_as_before(stored: FileRecord, file: FileRecord) -> bool:
    """Whether the stored record still tells where the file is. A folder's device may get a new number at any mount."""
    same_index = file.document is None or stored.place == file.place
    return same_stamp(stored.stamp, file.stamp) and stored.source == file.source and same_index


def refusal(file: FileRecord, error: EsdocimgError, stored: FileRecord | None) -> Outcome:
    """A file that was a picture when it was stored and is none now has failed."""
    return Outcome.failure(file, error, "skipped" if isinstance(error, NotPictureError) and not stored else "failed")


class Updater:
    """Every job gets one Outcome, and jobs for one file or id take effect in their order."""

    def __init__(
        self,
        store: Store | None,
        known: Known,
        batch: Batch,
        settings: Settings,
        kinds: Kinds,
        moves: Moves | None = None,
    ) -> None:
        self._store, self._known, self._batch, self._settings = store, known, batch, settings
        self._kinds, self._moves = kinds, moves
        self._pool: Pool[FileJob] = Pool(settings.workers)
        self._jobs: dict[str, FileJob] = {}
        self._describing: dict[str, FileJob] = {}
        self._uncommitted: dict[str, FileRecord] = {}
        self._recent: dict[str, DescribedPages] = {}
        """By digest, the pages of what is not yet committed."""
        self._spools = [Spool()]
        self._read_short = lru_cache(AHEAD)(lambda file: list(self._read(file)))
        """A logo or a form may come a thousand times, and each reading is a request."""
        self._ready: list[Outcome] = []
        self._total: int | None = None
        self._files_done = self._pages_done = 0

    def run(self, jobs: Iterable[FileJob | Outcome], total: int | None = None) -> Iterator[Outcome]:
        """Jobs are taken only as workers come free. An Outcome among them is passed on."""
        self._total = total
        for job in jobs:
            if isinstance(job, Outcome):
                self._files_done += 1
                yield job
                yield from self._turn(wait=False)
                continue
            name = name_of(job.file)
            while name in self._jobs:
                yield from self._turn()
            if name in self._uncommitted:
                yield from self._commit()
            self._jobs[name] = job
            job.stored = self._known.stored(name)
            self._attempt(job, self._start)
            yield from self._turn(wait=False)
            while not self._pool.hungry or len(self._jobs) >= AHEAD * self._pool.size:
                yield from self._turn()
        while self._jobs:
            yield from self._turn()
        yield from self._commit()

    def close(self) -> None:
        self._pool.close()
        for spool in self._spools:
            spool.close()

    def _turn(self, wait: bool = True) -> Iterator[Outcome]:
        if wait and (news := self._pool.receive()) and self._jobs.get(name_of(news[0].file)) is news[0]:
            self._attempt(news[0], partial(self._hear, news[1]))
        ready, self._ready = self._ready, []
        yield from ready
        if self._batch.due:
            yield from self._commit()

    def _attempt(self, job: FileJob, step: Callable[[FileJob], None]) -> None:
        try:
            step(job)
        except (UnreadableError, InternalError, FieldError) as error:
            self._pool.cancel(job)
            self._fail(job, error)
        self._settings.progress(Progress(self._files_done, self._total, self._pages_done, job.file.path))

    def _start(self, job: FileJob) -> None:
        job.labels.after(filter(None, [job.stored]), dict(self._kinds))  # A wrong field fails before any work.
        if job.error:
            raise job.error
        if job.content is None:
            self._relabel(job)
        elif job.file.digest:
            self._decide(job)
        else:
            known = job.stored.digest if job.stored and is_current(job.stored) else None
            self._pool.submit(job, examine, job.content, self._settings.password, known)

    def _relabel(self, job: FileJob) -> None:
        """On a server, another feeder may be replacing the document just now."""
        asked = job.file
        for _ in range(LOOKS):
            if not (stored := job.stored) or stored.stamp == GONE:  # Its pages may be on their way out.
                raise MissingDocumentError("no document has this id; give its file too")
            job.file = replace(stored, path=asked.path or stored.path)
            if self._copy(job, self._pages_of(stored), None):
                return
            job.stored = self._known.stored(name_of(asked))
        raise UnreadableError("its stored pages are incomplete or damaged; give its file too")

    def _hear(self, news: FileSummary | tuple[int, Description] | EsdocimgError, job: FileJob) -> None:
        if isinstance(news, EsdocimgError):
            raise news
        if isinstance(news, FileSummary):
            job.examined = news
            stamp = job.file.stamp if job.temporary else news.stamp
            job.file = replace(job.file, stamp=stamp, digest=news.digest, read=time.time_ns())
            self._decide(job)
        else:
            self._collect(job, *news)

    def _decide(self, job: FileJob) -> None:
        """Take the pages from where they are to be had, and describe them only if that is nowhere."""
        digest, file = job.file.digest, job.examined
        same = job.stored if job.stored and job.stored.pages and job.stored.digest == digest else None
        origin = self._origin(job)
        for pages in self._at_hand(digest, same, origin):
            if self._copy(job, pages, origin):
                return
        if first := self._describing.get(digest):
            first.followers.append(job)
            return
        if not (file and (file.pages or file.error)):
            self._pool.submit(job, examine, job.content, self._settings.password, None)
            return
        earlier = same or (origin if origin and origin.pages else None)
        if file.error:  # Pages of an earlier format stay until it can be opened, as with its password.
            if not (earlier and earlier.complete and self._copy(job, self._pages_of(earlier), origin)):
                raise file.error
        elif file.locked and not (self._settings.store_locked or earlier):
            raise LockedError(NEEDS_CONSENT)
        elif self._settings.dry_run:
            self._write(job, DescribedPages(file.pages, FORMAT_VERSION, tuple), origin)
        else:
            self._describing[digest], job.spool = job, self._spools[-1]
            # Every worker that opens an Office file converts it anew, so one does all its pages.
            step = file.pages if file.converted else min(TASK_PAGES, math.ceil(file.pages / self._pool.size))
            for start in range(1, file.pages + 1, step):
                numbers = range(start, min(start + step, file.pages + 1))
                self._pool.submit(job, describe_pages, job.content, file.stamp, self._settings.password, numbers)

    def _origin(self, job: FileJob) -> FileRecord | None:
        """A file that is back where it was, or has never left, has not moved."""
        stayed = job.stored and job.stored.digest == job.file.digest and job.stored.stamp != MOVED
        return self._moves.origin(job.file) if self._moves and not stayed else None

    def _at_hand(self, digest: str, *files: FileRecord | None) -> Iterator[DescribedPages]:
        yield from (self._pages_of(file) for file in files if file and is_current(file))
        if digest in self._recent:
            yield self._recent[digest]
        if twin := self._known.twin(digest):
            yield self._pages_of(twin)

    def _pages_of(self, file: FileRecord) -> DescribedPages:
        return DescribedPages(
            file.pages, file.format, partial(self._read_short if file.pages <= TASK_PAGES else self._read, file)
        )

    def _read(self, file: FileRecord) -> Iterable[Description]:
        return self._store.descriptions(file) if self._store else ()

    def _copy(self, job: FileJob, pages: DescribedPages, origin: FileRecord | None) -> bool:
        """False if they are damaged, or another run has taken them away."""
        with suppress(DamagedError):
            self._write(job, pages, origin)
            return True
        return False

    def _collect(self, job: FileJob, number: int, page: Description) -> None:
        spool, digest = job.spool, job.file.digest
        assert spool is not None and job.examined
        spool.add((digest, number), page)
        job.begun = job.begun or time.monotonic()
        job.described += 1
        self._pages_done += 1
        if job.described == job.examined.pages:
            keys = [(digest, each) for each in range(1, job.described + 1)]
            self._write(
                job, DescribedPages(len(keys), FORMAT_VERSION, lambda: map(spool.page, keys)), self._origin(job)
            )
        elif time.monotonic() - job.begun > limits.FILE_SECONDS:
            raise UnreadableError(f"the file took longer than the limit of {limits.FILE_SECONDS:g} seconds")

    def _write(self, job: FileJob, pages: DescribedPages, origin: FileRecord | None) -> None:
        stored = job.stored
        live = stored if stored and stored.pages else None
        # Another file in the place of one that moved on is a stranger to it.
        own = stored if stored and (stored.stamp != MOVED or stored.digest == job.file.digest) else None
        tags, fields = job.labels.after(filter(None, (own, origin)), self._kinds)
        file = replace(job.file, pages=pages.length, format=pages.format, complete=True)
        if stored and job.content is not None:
            file = replace(file, read=max(file.read, stored.read + 1))
        if origin and origin.pages:
            file = replace(file, stamp=with_origin(file.stamp, origin))
        file = versions.edited(file, stored, tags, fields)
        if job.labels.whole:
            file = versions.replaced(file, stored)
        status: Status = "moved" if origin and origin.pages else "updated" if live else "added"
        if live and replace(file, source=live.source, stamp=live.stamp, place=live.place) == live:
            status = "unchanged"
        if live and status == "unchanged" and _lies_as_before(live, file):
            self._ready.append(Outcome.of(live, status))
        else:
            amends = (
                replace(stored, complete=True) if stored and job.content is None else None
            )  # All its pages are read.
            self._batch.put(file, pages.read(), status, amends)
            self._known.forget(file)
            self._uncommitted[name_of(file)] = file
            if is_current(file):
                self._recent[file.digest] = pages
        if origin and self._moves:
            self._batch.retire(origin, MOVED, None)
            self._known.forget(origin)
            self._moves.note(origin, file)
        self._end(job)

    def _fail(self, job: FileJob, error: EsdocimgError) -> None:
        """A file that was locked since has been withdrawn. One in a folder that is only damaged keeps its pages."""
        live = job.stored if job.stored and job.stored.pages else None
        if not live or job.content is None or job.labels.whole or not isinstance(error, UnreadableError):
            self._ready.append(refusal(job.file, error, live))
        elif same_stamp(live.stamp, job.file.stamp) or live.digest == job.file.digest:
            if isinstance(error, LockedError) and live.complete:
                with suppress(FieldError):
                    job.file = replace(job.file, digest=live.digest)
                    if self._copy(job, self._pages_of(live), None):
                        return
            self._ready.append(refusal(job.file, error, live))
        elif isinstance(error, LockedError) or job.supersedes or self._settings.prune:
            error = type(error)(f"{error}; the pages that it had are removed")
            self._batch.retire(live, GONE, refusal(job.file, error, live))
            self._known.forget(live)
        else:
            self._ready.append(refusal(job.file, error, live))
        self._end(job)

    def _end(self, job: FileJob) -> None:
        del self._jobs[name_of(job.file)]
        self._files_done += 1
        if job.temporary and job.content:
            with suppress(OSError):  # Windows keeps a file that a worker has open, until its folder goes.
                Path(job.content).unlink()
        if self._describing.get(job.file.digest) is job:
            del self._describing[job.file.digest]
            for follower in job.followers:
                self._attempt(follower, self._decide)

    def _commit(self) -> list[Outcome]:
        outcomes = self._ready + self._batch.commit()
        self._known.remember(self._uncommitted.values())
        self._ready, self._uncommitted, self._recent = [], {}, {}
        used = {job.spool for job in self._describing.values()}
        for spool in set(self._spools) - used:
            spool.close()
        self._spools = [*(spool for spool in self._spools if spool in used), Spool()]
        return outcomes
