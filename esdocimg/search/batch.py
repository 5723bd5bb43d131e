"""Search for many pictures on all cores, and give the results in the pictures' order."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import chain, islice
from operator import attrgetter

from esdocimg.errors import UnreadableError
from esdocimg.reading import Picture
from esdocimg.runs import Run
from esdocimg.search.query import Query, failure
from esdocimg.search.records import SearchResult

FEWEST_FOR_WORKERS = 12
"""Fewer pictures are done here sooner than workers could start and do them."""


def search_all(run: Run, query: Query, pictures: Iterable[Picture]) -> Generator[SearchResult, None, None]:
    """A result for each page of each picture. A picture that cannot be read to its end gets one with an `error`."""
    rest = iter(pictures)
    start = list(islice(rest, FEWEST_FOR_WORKERS))
    here = FEWEST_FOR_WORKERS * (len(start) < FEWEST_FOR_WORKERS or run.workers == 1)
    with closing(run.map(attrgetter("store"), query.every_page, chain(start, rest), here)) as answers:
        for picture, results in answers:
            last = None
            for result in results:
                yield (last := failure(picture, result, last) if isinstance(result, UnreadableError) else result)
