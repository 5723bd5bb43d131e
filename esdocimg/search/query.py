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
from esdocimg.reading import Picture, read_page
from esdocimg.reading.guarded import open_guarded
from esdocimg.results import ColorHit, SearchResult
from esdocimg.search.records import Signal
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
        """A result for each page, ending on one with an `error` if the rest cannot be read."""
        last = None
        try:
            for last, _, _ in self.answers(store, picture):
                yield last
        except UnreadableError as error:
            yield failure(picture, error, last)

    def answers(
        self, store: Store, picture: Picture, first: int = 1
    ) -> Generator[tuple[SearchResult, Rgb, int], None, None]:
        """From page `first` on: each page's result, the page as it was read, and the number of pages."""
        if not isinstance(picture, str | bytes | os.PathLike):
            pixels = read_page(picture, first, QUERY_PIXELS)
            yield self._answer(store, pixels, None, None), pixels, 1
            return
        with open_guarded(os.fspath(picture), self.password) as document:
            for number in range(first, max(first, document.pages) + 1):
                with stage("read"):
                    pixels = document.read(number, QUERY_PIXELS)
                result = self._answer(store, pixels, _name(picture), number if document.pages > 1 else None)
                yield result, pixels, document.pages

    def _answer(self, store: Store, pixels: Rgb, name: str | None, page: int | None) -> SearchResult:
        from esdocimg.search.search import search

        scope = self.scope
        if self.min_color is not None:
            scope = replace(scope, color=ColorFilter(color_key(pixels), self.min_color))
        finding = search(store, pixels, top=self.top, scope=scope, by=self.by)
        return SearchResult(name, finding.hits, finding.ambiguous, finding.reason, query_page=page)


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
            yield ColorHit(
                page.path, page.page, scores[page.id], page.id, page.source, page.tags, page.document, page.fields
            )
