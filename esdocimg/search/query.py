"""Check a search's settings, run it on a picture, and make records of what the store answers."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import get_args

import cv2
import numpy as np

from esdocimg.errors import UnreadableError, UsageError
from esdocimg.features.colors import FEATURE_SETS, color_key
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.reading import Picture, PicturePage, open_picture
from esdocimg.search.picture import QueryPicture
from esdocimg.search.records import ColorHit, Hit, SearchResult, Signal
from esdocimg.stores.originals import Originals
from esdocimg.stores.protocol import ColorFilter, PageRef, Scope, Scored, Store
from esdocimg.structure import Word, joined
from esdocimg.timing import stage

MAX_TOP = 1000
FETCH_BATCH = 500
GLIMPSE_PIXELS = 900_000
"""A picture is first read at this area, which is enough to find its page."""


@dataclass(frozen=True)
class Query:
    top: int
    scope: Scope
    by: Signal | None
    min_color: float | None
    password: str | None = field(repr=False)
    compare: bool = True
    text: bool = False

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
    ) -> Generator[tuple[SearchResult, PicturePage, int], None, None]:
        """From page `first` on: each page's result, the page itself, and the number of pages."""
        with open_picture(picture, self.password) as opened, closing(Originals(store, self.password)) as originals:
            pages = len(opened.numbers)
            for number in range(first, max(first, pages) + 1):
                with stage("read"):
                    read = QueryPicture(
                        opened.read(number, GLIMPSE_PIXELS), partial(opened.read_grey, number, QUERY_PIXELS)
                    )
                result = self._answer(store, read, originals)
                yield (
                    replace(result, query=_name(picture), query_page=number if pages > 1 else None),
                    PicturePage(opened, number),
                    pages,
                )

    def _answer(self, store: Store, picture: QueryPicture, originals: Originals) -> SearchResult:
        from esdocimg.search.pipeline import search

        def text_layer(page: PageRef) -> list[Word]:
            """Only a PDF's, since to convert any other file takes seconds."""
            return originals.words(page) if page.path.lower().endswith(".pdf") else []

        scope = self.scope
        if self.min_color is not None:
            scope = replace(scope, color=ColorFilter(color_key(picture.pixels), self.min_color))
        found = search(
            store, picture, top=self.top, scope=scope, by=self.by, compare=self.compare, text_layer=text_layer
        )
        if not self.text:
            return found
        return replace(found, hits=tuple(replace(hit, text=_quoted(hit, originals)) for hit in found.hits))


def _quoted(hit: Hit, originals: Originals) -> str | None:
    """The words whose middles lie within a hit's corners, or None if it has no place or no text layer."""
    if not (hit.corners and (words := originals.words(hit))):
        return None
    outline = np.array(hit.corners, np.float32)
    middles = (np.reshape(word.box, (2, 2)).mean(axis=0).tolist() for word in words)
    within = [cv2.pointPolygonTest(outline, middle, False) >= 0 for middle in middles]
    cut_off = (not each for each in [*within[1:], True])
    return joined(
        [word._replace(spaced=word.spaced or gap) for word, own, gap in zip(words, within, cut_off, strict=True) if own]
    )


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
