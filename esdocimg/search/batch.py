"""Search for many pictures on all cores, and give the results in the pictures' order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING

from esdocimg.errors import EsdocimgError, UnreadableError
from esdocimg.reading import Picture
from esdocimg.results import SearchResult
from esdocimg.search.query import Query, failure
from esdocimg.stores.protocol import Scope, Store

if TYPE_CHECKING:
    from esdocimg.ingest.pool import Pool

FEWEST_FOR_WORKERS = 12
"""Fewer pictures are done here sooner than workers could start and do them."""

AHEAD = 16
"""How many pictures a worker may be past the one whose results are due."""


@dataclass(eq=False)
class _Job:
    picture: Picture
    results: deque[SearchResult] = field(default_factory=deque)
    last: SearchResult | None = None
    done: bool = False

    def take(self, reply: SearchResult | EsdocimgError | str) -> None:
        if isinstance(reply, SearchResult):
            self.last = reply
            self.results.append(reply)
            return
        self.done = True
        if isinstance(reply, UnreadableError):  # The worker crashed or hung.
            self.results.append(failure(self.picture, reply, self.last))
        elif isinstance(reply, EsdocimgError):
            raise reply


def search_all(
    store: Store, opener: Callable[[], Store], query: Query, pictures: Iterable[Picture], workers: int | None
) -> Generator[SearchResult, None, None]:
    """`opener` must pickle: each worker opens the store for itself."""
    rest = iter(pictures)
    start = list(islice(rest, FEWEST_FOR_WORKERS))
    if len(start) == FEWEST_FOR_WORKERS:
        from esdocimg.ingest.pool import Pool, usable_cores  # A search for one picture starts sooner without them.

        if (size := workers or usable_cores()) > 1:
            with closing(Pool[_Job](size)) as pool:
                yield from _in_workers(pool, store, opener, query, chain(start, rest))
            return
    for picture in chain(start, rest):
        yield from query.every_page(store, picture)


def _in_workers(
    pool: Pool[_Job], store: Store, opener: Callable[[], Store], query: Query, pictures: Iterator[Picture]
) -> Iterator[SearchResult]:
    jobs: deque[_Job] = deque()
    while True:
        # The pool frees a slot only after a job's last reply, so it may look full when no job is left.
        while (pool.hungry or not jobs) and len(jobs) < AHEAD * pool.size:
            if (picture := next(pictures, None)) is None:
                break
            jobs.append(_Job(picture))
            pool.submit(jobs[-1], _work, opener, query, picture)
        if not jobs:
            return
        if news := pool.receive():
            job, reply = news
            if isinstance(reply, UnreadableError):
                store.browse(Scope(), None, 1)  # Raises if a silent server, and not the picture, was at fault.
            job.take(reply)
        while jobs and (jobs[0].results or jobs[0].done):
            if jobs[0].results:
                yield jobs[0].results.popleft()
            else:
                jobs.popleft()


_opened: list[Store] = []


def _work(opener: Callable[[], Store], query: Query, picture: Picture) -> Iterator[SearchResult | EsdocimgError | str]:
    """Runs in a worker, which serves one store all its life. The last reply is an error or "done"."""
    try:
        if not _opened:
            _opened.append(opener())
        yield from query.every_page(_opened[0], picture)
    except EsdocimgError as error:
        yield error
    else:
        yield "done"
