"""One search's settings, and running them on a picture."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import get_args

from esdocimg.arrays import Rgb
from esdocimg.describing.colors import FEATURE_SETS, color_key
from esdocimg.describing.record import QUERY_PIXELS
from esdocimg.errors import UnreadableError, UsageError
from esdocimg.matching.records import Signal
from esdocimg.reading import Picture, read_page, read_pictures
from esdocimg.results import SearchResult
from esdocimg.stores.protocol import ColorFilter, Scope, Store

MAX_TOP = 1000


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

    def one_page(self, store: Store, picture: Picture, page: int | None) -> SearchResult:
        pixels = read_page(picture, 1 if page is None else page, QUERY_PIXELS, password=self.password)
        return replace(self._answer(store, pixels), query=name_of(picture), query_page=page)

    def every_page(self, store: Store, picture: Picture) -> Iterator[SearchResult]:
        """A result for each page, ending on one with an `error` if the rest cannot be read."""
        number, held = 1, None
        try:
            for pixels in read_pictures(picture, QUERY_PIXELS, password=self.password):
                if held:  # A page is numbered only once it is known not to be alone.
                    yield replace(held, query_page=number - 1)
                held = replace(self._answer(store, pixels), query=name_of(picture))
                number += 1
        except UnreadableError as error:
            if held:
                yield replace(held, query_page=number - 1)
            held = SearchResult(name_of(picture), error=str(error))
            number += 1
        if held:
            yield replace(held, query_page=number - 1 if number > 2 else None)

    def _answer(self, store: Store, pixels: Rgb) -> SearchResult:
        from esdocimg.matching.search import search

        scope = self.scope
        if self.min_color is not None:
            scope = replace(scope, color=ColorFilter(color_key(pixels), self.min_color))
        finding = search(store, pixels, top=self.top, scope=scope, by=self.by)
        return SearchResult(None, finding.hits, finding.ambiguous, finding.reason)


def name_of(picture: Picture) -> str | None:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


def check_top(top: int) -> None:
    if not 1 <= top <= MAX_TOP:
        raise UsageError(f"top must be from 1 to {MAX_TOP:,}, not {top}.")


def check_color(threshold: float, features: str = "F7") -> None:
    if not -1 <= threshold <= 1:
        raise UsageError(f"A colour similarity lies from -1 to 1, and {threshold:g} does not.")
    if features not in FEATURE_SETS:
        raise UsageError(f"features must be one of {', '.join(FEATURE_SETS)}, not {features!r}.")
