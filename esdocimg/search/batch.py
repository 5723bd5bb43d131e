"""Search for many pictures on all cores, and give the results in the pictures' order."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import chain, islice

from esdocimg.errors import UnreadableError
from esdocimg.reading import Picture
from esdocimg.results import SearchResult
from esdocimg.search.query import Query, failure
from esdocimg.stores.protocol import Scope, Store
from esdocimg.workers import ordered_map, usable_cores

FEWEST_FOR_WORKERS = 12
"""Fewer pictures are done here sooner than workers could start and do them."""


def search_all(
    store: Store, opener: Callable[[], Store], query: Query, pictures: Iterable[Picture], workers: int | None
) -> Generator[SearchResult, None, None]:
    """`opener` must pickle: each worker opens the store for itself."""
    rest = iter(pictures)
    start = list(islice(rest, FEWEST_FOR_WORKERS))
    if len(start) < FEWEST_FOR_WORKERS or (workers or usable_cores()) == 1:
        for picture in chain(start, rest):
            yield from query.every_page(store, picture)
        return
    with closing(ordered_map(opener, query.every_page, chain(start, rest), workers)) as answers:
        for picture, results in answers:
            last = None
            try:
                for last in results:
                    yield last
            except UnreadableError as error:  # The worker crashed or hung.
                store.browse(Scope(), None, 1)  # Raises if a silent server, and not the picture, was at fault.
                yield failure(picture, error, last)
