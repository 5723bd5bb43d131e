"""Check a search's settings, run it on a picture, and make records of what the store answers."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import get_args

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError, UsageError
from esdocimg.features.colors import FEATURE_SETS, color_key
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.reading import Picture, open_picture
from esdocimg.search.records import ColorHit, SearchResult, Signal
from esdocimg.stores.protocol import ColorFilter, Scope, Scored, Store
from esdocimg.timing import stage

MAX_TOP = 1000
FETCH_BATCH = 500


@dataclass(frozen=True)
class Query:
    top: int
    scope: Scope
    by: Signal | None
    min_color: float | None
    password: str | None = field(repr=False)

    def __post_init__(self) -> None:
        check_top(self.top)
        if self.by not in (None, *get_args(Signal)):
            raise UsageError(f"by must be one of {', '.join(get_args(Signal))}, not {self.by!r}.")
        if self.min_color is not None:
            check_color(self.min_color)

    def one_page(self, store: Store, picture: Picture, page: int) -> SearchResult:
        with closing(self.answers(store, picture, page)) as answers:
            return next(answers)[0]

    def every_page(self, store: Store, picture: Picture) -> Iterator[SearchResult]:
        return (result for result, _, _ in self.answers(store, picture))

    def answers(
        self, store: Store, picture: Picture, first: int = 1
    ) -> Generator[tuple[SearchResult, Rgb, int], None, None]:
        """From page `first` on: each page's result, the page as it was read, and the number of pages."""
        with open_picture(picture, self.password) as opened:
            pages = len(opened.numbers)
            for number in range(first, max(first, pages) + 1):
                with stage("read"):
                    pixels = opened.read(number, QUERY_PIXELS)
                yield self._answer(store, pixels, _name(picture), number if pages > 1 else None), pixels, pages

    def _answer(self, store: Store, pixels: Rgb, name: str | None, page: int | None) -> SearchResult:
        from esdocimg.search.pipeline import search

        scope = self.scope
        if self.min_color is not None:
            scope = replace(scope, color=ColorFilter(color_key(pixels), self.min_color))
        return replace(search(store, pixels, top=self.top, scope=scope, by=self.by), query=name, query_page=page)


def failure(picture: Picture, error: UnreadableError, last: SearchResult | None) -> SearchResult:
    """The result for a picture that could be read no further than `last`."""
    page = last.query_page + 1 if last and last.query_page else None
    return SearchResult(_name(picture), error=str(error), query_page=page)


def _name(picture: Picture) -> str | None:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


def check_top(top: int) -> None:
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"top must be from 1 to {MAX_TOP:,}, not {top}.")


def check_color(threshold: float, features: str = "F7") -> None:
    if not -1 <= threshold <= 1:
        raise UsageError(f"A colour similarity lies from -1 to 1, and {threshold:g} does not.")
    if features not in FEATURE_SETS:
        raise UsageError(f"features must be one of {', '.join(FEATURE_SETS)}, not {features!r}.")


def color_hits(store: Store, ranked: Iterator[Scored]) -> Iterator[ColorHit]:
    while scores := {hit.id: hit.score for hit in islice(ranked, FETCH_BATCH)}:
        for page in store.fetch(list(scores)):
            yield ColorHit.of(page, color=round(scores[page.id], 5))
