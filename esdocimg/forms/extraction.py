"""Find each picture's blank in the library, and read its entries, on all cores."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from esdocimg.comparison.pages import FULL_PIXELS, compare_pages
from esdocimg.errors import UnreadableError
from esdocimg.features.keypoints import unpack
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.features.sizes import grey
from esdocimg.forms.ink import Dropout
from esdocimg.forms.naming import NamedEntries
from esdocimg.forms.records import Extraction
from esdocimg.forms.saving import drawn
from esdocimg.reading import Picture, PicturePage, open_picture
from esdocimg.registration.correspondences import Anchors
from esdocimg.registration.outlines import SQUARE, outline_from
from esdocimg.registration.placing import located
from esdocimg.registration.rectification import rectified_fit
from esdocimg.runs import Run
from esdocimg.search.pipeline import search
from esdocimg.search.records import Verdict
from esdocimg.stores.originals import Originals
from esdocimg.stores.protocol import PARTS

NO_BLANK = (
    "its blank, {}, cannot be read for its fields: it is gone, changed or locked. Index it again, or name the entries"
)


def extract(
    run: Run, pictures: Iterable[Picture], entries: NamedEntries, draw: bool
) -> Generator[Extraction, None, None]:
    """A record for each page of each picture. One that cannot be read to its end gets one with an `error`."""
    with closing(run.map(partial(_Extractor, entries, draw), _Extractor.pages, pictures)) as answers:
        for picture, found in answers:
            query = os.fspath(picture) if isinstance(picture, str | os.PathLike) else None
            for number, each in enumerate(found, 1):
                if isinstance(each, UnreadableError):
                    each = Extraction(query, query_page=number if number > 1 else None, error=str(each))
                yield replace(each, query=query)


class _Extractor:
    def __init__(self, entries: NamedEntries, draw: bool, run: Run) -> None:
        self._entries, self._draw, self._run = entries, draw, run
        self._originals = Originals(run.store, run.password)

    def pages(self, picture: Picture) -> Iterator[Extraction]:
        with open_picture(picture, self._run.password) as opened:
            for number in opened.numbers:
                yield replace(
                    self._page(PicturePage(opened, number)), query_page=number if len(opened.numbers) > 1 else None
                )

    def _page(self, copy: PicturePage) -> Extraction:
        store, picture = self._run.store, copy.read(QUERY_PIXELS)
        hits = search(store, picture, top=1, scope=self._run.scope, compare=False).hits
        if not (hits and (hit := hits[0]).corners and hit.verdict != "unconfirmed" and not hit.rewrapped):
            return Extraction(None)
        if (stored := next(iter(store.fetch([hit.id], PARTS)), None)) is None:
            return Extraction(None)
        self._entries.check({stored.path: stored.pages})
        told = Extraction(None, stored.path, stored.page, hit.verdict, document=stored.document)
        original = self._originals.page(stored, FULL_PIXELS)
        if not (original.coloured or self._entries.name_any(stored.path)):
            return replace(told, error=NO_BLANK.format(stored.path))
        blank, keypoints = self._entries.blank(original, stored.path, stored.page), unpack(stored.spots)
        anchors = Anchors(np.array(SQUARE), outline_from(hit.corners))
        found = compare_pages(
            blank, copy, lambda: rectified_fit(grey(picture), keypoints, anchors) or located(keypoints, picture), None
        )
        if found is None or found.verdict == "different":
            return Extraction(None)
        dropout = Dropout(found, original.structure.millimetres)
        entries = dropout.entries(blank.entries) if blank.entries or not self._entries.name_any(stored.path) else ()
        pictures = drawn(found, dropout, entries) if self._draw else {}
        verdict: Verdict = "similar" if found.verdict == "changed" else "match"
        return replace(told, verdict=verdict, entries=entries, comparison=found.verdict, pictures=pictures)
