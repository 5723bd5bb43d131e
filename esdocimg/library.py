"""The Python API: one object with the command line's verbs."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Self

from esdocimg import environment, stores
from esdocimg.errors import UsageError
from esdocimg.matching.records import Signal
from esdocimg.results import ColorHit, Inspection, SearchResult, Status
from esdocimg.stores import Connection, Layout, Location, Store
from esdocimg.stores.protocol import ColorFilter, Scope, Scored

if TYPE_CHECKING:
    from PIL.Image import Image

    from esdocimg.kibana import Installed
    from esdocimg.reading import Picture

AnyPath = str | os.PathLike[str]
Tags = str | Iterable[str]

FETCH_BATCH = 500


class Library:
    """The pages in one index of a store.

    `store` is a folder, `http(s)://…` for Elasticsearch or `opensearch+http(s)://…`. What is left out comes from the
    ESDOCIMG_* variables, as on the command line. The store opens on first use, and only `index`, `watch`, `setup` and
    being the target of `copy` create it. Several threads may search at once.

    A picture is a path, a file's bytes, a Pillow image, or a grey, RGB or RGBA array. Failures raise UsageError,
    UnreadableError or StoreError.
    """

    def __init__(
        self, store: Location = None, *, index: str | None = None, connection: Connection | None = None
    ) -> None:
        self._location, self._connection = environment.resolve(store, connection or Connection())
        self.index_name = index or environment.variable("index") or stores.DEFAULT_INDEX
        self._store: Store | None = None
        self._lock = threading.Lock()

    @property
    def store(self) -> Store:
        return self._open(create=False)

    @property
    def on_server(self) -> bool:
        return stores.is_server(self._location, self._connection)

    def _open(self, *, create: bool) -> Store:
        with self._lock:
            if self._store is None:
                self._store = stores.open_store(
                    self._location, index=self.index_name, create=create, connection=self._connection
                )
            return self._store

    def close(self) -> None:
        with self._lock:
            if self._store is not None:
                self._store.close()
                self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def search(
        self,
        picture: Picture,
        *,
        top: int = 5,
        tags: Tags = (),
        under: AnyPath | None = None,
        by: Signal | None = None,
        min_color: float | None = None,
        page: int | None = None,
        password: str | None = None,
    ) -> SearchResult:
        """Which stored page is this? Of a picture with several pages it takes `page`, or else the first.

        Only pages that have all `tags`, lie `under` a path and reach a colour similarity of `min_color` are searched.
        """
        from esdocimg.query import Query

        return Query(top, _scope(tags, under), by, min_color, password).one_page(self.store, picture, page)

    def draw(self, picture: Picture, result: SearchResult, *, password: str | None = None) -> Image:
        """The picture beside the best page of its result, with its outline on the page."""
        from esdocimg.describing.preview import page_picture
        from esdocimg.describing.record import QUERY_PIXELS
        from esdocimg.drawing import draw_result
        from esdocimg.reading import read_page

        pixels = read_page(picture, result.query_page or 1, QUERY_PIXELS, password=password)
        best = self.store.fetch([hit.id for hit in result.hits[:1]], ("preview", "thumbnail"))
        return draw_result(pixels, result, page_picture(best[0].preview, best[0].thumbnail) if best else None)

    def colors(
        self,
        picture: Picture,
        *,
        features: str = "F7",
        threshold: float = 0.75,
        top: int | None = 20,
        tags: Tags = (),
        under: AnyPath | None = None,
        page: int = 1,
        password: str | None = None,
    ) -> Iterator[ColorHit]:
        """Pages whose Tanimoto similarity reaches `threshold`, most similar first; all of them if `top` is None."""
        from esdocimg.describing.colors import color_key
        from esdocimg.describing.record import PAGE_PIXELS
        from esdocimg.query import check_color, check_top
        from esdocimg.reading import read_page

        check_color(threshold, features)
        if top is not None:
            check_top(top)
        store = self.store
        key = color_key(read_page(picture, page, PAGE_PIXELS, password=password))
        return _color_hits(store, store.by_color(_scope(tags, under, ColorFilter(key, threshold, features)), top))

    @staticmethod
    def inspect(picture: Picture, *, page: int = 1, password: str | None = None) -> Inspection:
        """The picture's symbol strings and colour key. It needs no store."""
        import cv2

        from esdocimg.describing.colors import color_key
        from esdocimg.describing.record import PAGE_PIXELS
        from esdocimg.describing.strings import page_strings
        from esdocimg.reading import read_page

        pixels = read_page(picture, page, PAGE_PIXELS, password=password)
        return Inspection(*page_strings(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)), color_key(pixels))

    def status(self) -> Status:
        return Status(**vars(self.store.totals()), store=self.store.place, index=self.index_name)

    def holds(self, *, tags: Tags = (), under: AnyPath | None = None) -> bool:
        """Whether there is any page to search."""
        return bool(self.store.browse(_scope(tags, under), None, 1))


def _tuple(tags: Tags) -> tuple[str, ...]:
    return (tags,) if isinstance(tags, str) else tuple(tags)


def _scope(tags: Tags, under: AnyPath | None, color: ColorFilter | None = None) -> Scope:
    return Scope(_tuple(tags), None if under is None else os.path.abspath(under), color)


def _color_hits(store: Store, ranked: Iterator[Scored]) -> Iterator[ColorHit]:
    while scores := {hit.id: hit.score for hit in islice(ranked, FETCH_BATCH)}:
        for page in store.fetch(list(scores)):
            yield ColorHit(page.path, page.page, scores[page.id], page.id, page.source, page.tags)
