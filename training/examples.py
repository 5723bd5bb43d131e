"""Registered pairs whose differences are known, made by registering captures on pages whose print was edited.

Real photographs need no labelling: glyphs are swapped on one side, so all else is the same, with real folds and light.
"""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, TYPED
from esdocimg.features.keypoints import unpack
from esdocimg.features.preview import decode_preview, encode_preview
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.features.sizes import at_area, resized
from esdocimg.features.spots import page_keypoints
from esdocimg.registration.correspondences import Anchors, Fit
from esdocimg.registration.pair import QUICK, THOROUGH, Pair, align, register
from esdocimg.search.cascade import first_view
from simulation import marks, pens, views
from simulation.captures import Rng
from simulation.handwriting import Hands
from training import edits
from training.corpus import random_sheets, rendered, stored_scale

PART = np.array((576, 432))
"""Width and height of the part of a page that one capture shows."""
DEGENERATE = cv2.error, ValueError, IndexError
"""What a rare capture raises whose random sizes have left something without a pixel. It is passed over."""
IGNORED = 255
Strengths = dict[int, Grey]
"""For each class, how plainly each pixel shows it. Later classes overrule earlier ones."""


class Example(NamedTuple):
    pair: Pair
    strengths: Strengths
    slips: int
    """In how many places its picture may well be moved a little more, to make a harder example."""


def inked(page: Grey, ink: Array) -> Grey:
    return cv2.multiply(page, 1 - ink, dtype=cv2.CV_8U)


class SimulatedExamples:
    """Parts of the PDFs in a corpus, edited, written on and captured in every way."""

    def __init__(self, corpus: Path, rng: Rng, density: float = 1) -> None:
        """`density` scales the number of edits."""
        self._density = density
        self._sheets, self._hands, self._rng = random_sheets(corpus / "pages", rng), Hands(corpus / "hands"), rng
        self._lines = deque([marks.lettering("RECEIVED 12", 40)], 300)
        """Type from earlier pages, to add to later ones."""

    def __iter__(self) -> Iterator[Example]:
        for sheet in self._sheets:
            if len(glyphs := edits.glyphs_of(sheet)) > 20:
                for _ in range(4):
                    with suppress(*DEGENERATE):
                        yield from self._part(sheet, glyphs)

    def _part(self, sheet: pypdfium2.PdfPage, glyphs: Array) -> Iterator[Example]:
        rng = self._rng
        scale = stored_scale(sheet) * (rng.uniform(1.1, 1.7) if rng.random() < 0.3 else 1)
        digital = rng.random() < 0.14
        unit = rng.uniform(0.7, 1.6) if digital else rng.uniform(1.5, 1.9)
        room = np.array(sheet.get_size()) * scale - PART
        if room.min() < 2:
            return
        aim = glyphs[rng.integers(len(glyphs)), 1:3] * scale - PART * rng.uniform(0.2, 0.8, 2)
        (left, top), (right, bottom) = (corner := aim.clip(0, room).astype(int) / scale), room / scale - corner
        page, paper = (rendered(sheet, scale * k, (left - 1e-4, bottom, right, top - 1e-4)) for k in (1, unit))
        ours, theirs = (edits.in_pixels(glyphs, corner, scale * k, each) for k, each in ((1, page), (unit, paper)))
        self._lines += (edits.type_of(paper, box) for box in edits.words(theirs, 2 * (unit > 1.4), rng))

        stored, shown, strengths = self._reprinted(page, paper, ours, theirs, unit)
        stored, shown, strengths = self._marked(stored, shown, strengths, theirs, unit)
        if not digital:
            shown = marks.soiled(shown, unit, rng)
        if rng.random() < 0.14:
            shown, hidden = marks.covered(shown, unit, rng)
            strengths = {kind: each * resized(1 - hidden, *each.shape[::-1]) for kind, each in strengths.items()}
            strengths[COVERED] = np.maximum(strengths.pop(COVERED), 255 * hidden)
        if rng.random() < 0.2:
            stored = _scanned(marks.soiled(stored, 1, rng), rng)

        hardship = 0 if digital or rng.random() < 0.35 else rng.uniform(0.1, 1)
        if digital:
            picture, seen = _exported(shown, rng), np.dstack(np.indices(shown.shape, np.float32)[::-1])
        else:
            zoom = np.exp(rng.uniform(np.log(0.65), np.log(1.6)) if rng.random() < 0.85 else rng.uniform(-1.5, -0.5))
            frame = tuple((PART * zoom * rng.uniform(1, 1.15)).astype(int).tolist())
            picture, seen = views.capture(shown, frame, zoom / unit, hardship, rng)
        anchors = _anchors(picture, seen, resized(page, *shown.shape[::-1]), rng)
        schedule = THOROUGH if rng.random() < 0.1 * hardship else QUICK
        stored = stored if rng.random() < 0.3 else decode_preview(encode_preview(stored))
        if anchors and (pair := align(stored, picture, anchors, schedule)):
            yield Example(pair, strengths, 8 * (rng.random() < 0.4 * hardship))

    def _some_lines(self, count: int) -> list[Grey]:
        return [self._lines[index] for index in self._rng.integers(len(self._lines), size=count)]

    def _reprinted(
        self, page: Grey, paper: Grey, ours: Array, theirs: Array, unit: float
    ) -> tuple[Grey, Grey, Strengths]:
        """The stored page and the sheet that is shown, with other print on some of it."""
        rng, size = self._rng, page.shape[::-1]
        count = 0 if rng.random() < 0.12 else int(min(len(theirs) * rng.uniform(0.02, 0.1), 40) * self._density) + 2
        stored, shown = page, edits.edited(paper, theirs, count, rng)
        if rng.random() < 0.05:
            rows = np.s_[int(rng.integers(len(shown))) :]
            shown[rows] = np.roll(shown, rng.integers(30, 300, 2), (0, 1))[rows]
        if rng.random() < 0.08:
            shown = edits.blacked_out(shown, edits.words(theirs, 2, rng), unit, rng)
        if rng.random() < 0.05:
            stored = edits.drawn_on(stored, 1, rng)
        if rng.random() < 0.05:
            stored = inked(stored, pens.written(stored, 3, self._hands, 1, rng))
        changed = np.maximum(edits.change(page, stored, 1), resized(edits.change(paper, shown, unit), *size))
        before = stored, shown
        stored = edits.erased(stored, ours, count // 8 if rng.random() < 0.95 else len(ours) // 3, rng)
        if rng.random() < 0.45 * self._density**0.5:
            shown = edits.typed(shown, theirs, self._some_lines(rng.integers(1, 7)), rng)
        typed = np.maximum(edits.change(before[0], stored, 1), resized(edits.change(before[1], shown, unit), *size))
        if rng.random() < 0.08:
            first, second = edits.figures(shown.shape, rng)
            small = cv2.resize(first, size, interpolation=cv2.INTER_NEAREST_EXACT)
            stored = np.where(small < 0, stored, resized(first.clip(0).astype(np.uint8), *size))
            shown = np.where(second < 0, shown, second).astype(np.uint8)
            differing = resized(cv2.convertScaleAbs(first - second, alpha=3), *size)
            changed, typed = np.where(small < 0, changed, differing), typed * (small < 0)
        return stored, shown, {TYPED: typed, CHANGED: changed}

    def _marked(
        self, stored: Grey, shown: Grey, strengths: Strengths, glyphs: Array, unit: float
    ) -> tuple[Grey, Grey, Strengths]:
        """The same, with what pens and stamps have added to the sheet, or to both."""
        rng, size, shape = self._rng, stored.shape[::-1], shown.shape
        inks = []
        if rng.random() < 0.08:
            ink = pens.written(shown, 4, self._hands, unit, rng)
            stored, shown = inked(stored, resized(ink, *size)), inked(shown, ink)
        if rng.random() < 0.12:
            boxes, ticks = pens.ballot(shown, unit, rng)
            stored, shown, inks = inked(stored, resized(boxes, *size)), inked(shown, boxes), [ticks]
        for chance, mark in (
            (0.38, lambda: pens.written(shown, rng.integers(2, 12), self._hands, unit, rng)),
            (0.25, lambda: pens.annotated(shape, edits.words(glyphs, rng.integers(1, 7), rng), unit, rng)),
            (0.1, lambda: marks.stamp(shape, self._some_lines(2), unit, rng)),
            (0.05, lambda: marks.watermark(shape, self._some_lines(1)[0], unit, rng)),
            (0.05, lambda: marks.feeder_marks(shape, unit, rng)),
        ):
            if rng.random() < chance:
                inks.append(mark())
        clean, hidden, doubtful = shown, np.zeros_like(shown), np.zeros_like(shown)
        if inks:
            shown = inked(shown, ink := np.max(inks, axis=0))
            hidden, doubtful = _crossed(ink, glyphs)
        added = cv2.multiply(cv2.subtract(clean, shown), 3)
        if rng.random() < 0.25:
            unstruck, words = shown, edits.words(glyphs, rng.integers(1, 6), rng)
            shown = inked(shown, pens.struck(shape, words, unit, rng))
            struck = resized(cv2.multiply(cv2.subtract(unstruck, shown), 2), *size)
            strengths = strengths | {CHANGED: np.maximum(strengths[CHANGED], struck)}
        return stored, shown, {ADDED: added, IGNORED: doubtful, COVERED: hidden} | strengths


def _crossed(ink: Array, glyphs: Array) -> tuple[Grey, Grey]:
    """The glyphs that added ink hides, and those that it may be said to strike out."""
    hidden, doubtful = np.zeros((2, *ink.shape), np.uint8)
    sums, (left, top, right, bottom) = cv2.integral((ink > 0.5).view(np.uint8)), glyphs[:, 1:].T

    def share(upper: Array, lower: Array) -> Array:
        within = sums[lower, right] - sums[upper, right] - sums[lower, left] + sums[upper, left]
        return within / np.maximum((lower - upper) * (right - left), 1)

    inset = (bottom - top) // 4
    along = (
        np.convolve(share(top + inset, bottom - inset) > 0.2, np.ones(3))[1 : len(glyphs) + 1] > 2
        if len(glyphs)
        else []
    )
    for mask, rows in ((hidden, share(top, bottom) > 0.5), (doubtful, along)):
        for x0, y0, x1, y1 in glyphs[rows, 1:]:
            mask[y0:y1, x0:x1] = 255
    return hidden, doubtful


def _scanned(page: Grey, rng: Rng) -> Grey:
    zoom = rng.uniform(0.6, 1.7)
    light = resized(views.printed(page, rng), page.shape[1] * zoom, len(page) * zoom)
    return resized(views.developed(light, rng.choice([0, 0, rng.uniform(0, 0.7)]), rng), *page.shape[::-1])


def _exported(page: Grey, rng: Rng) -> Grey:
    """As another program draws it: with heavier or lighter strokes, perhaps not smoothed, and perhaps as a JPEG."""
    steep, middle = rng.choice([1, 1, 1.5, 8]), rng.uniform(0.4, 0.75)
    tones = (middle + steep * (np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.4)) - middle)).clip(0, 1)
    edges = cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 90
    page = np.where(edges, cv2.LUT(page, (255 * tones).astype(np.uint8)), page)
    jpeg = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE) if rng.random() < 0.5 else page


def _anchors(picture: Grey, seen: Array, page: Grey, rng: Rng) -> Anchors | None:
    """On the page's own print, and as few and as inexact as keypoints give them."""
    points = (rng.random((2000, 2)) * picture.shape[::-1]).astype(int)
    places = seen[points[:, 1], points[:, 0]]
    edges = cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    inked = np.flatnonzero(cv2.remap(edges, places[None], None, cv2.INTER_NEAREST)[0] > 40)[: rng.integers(25, 120)]
    on_page = (places[inked] + 0.5) / page.shape[::-1] + rng.normal(0, rng.uniform(0.2, 0.9), (len(inked), 2)) / PART
    return Anchors(on_page, (points[inked] + 0.5) / picture.shape[::-1]) if len(inked) >= 15 else None


class RealExamples:
    """The real photographs in a corpus, each time against another edit of its page."""

    def __init__(self, corpus: Path, rng: Rng, density: float = 1) -> None:
        """`density` scales the number of edits."""
        self._density = density
        self._folder, self._hands, self._rng = corpus / "photographs", Hands(corpus / "hands"), rng
        self._truth = [json.loads(line) for line in (self._folder / "truth.jsonl").read_text().splitlines()]

    def __iter__(self) -> Iterator[Example]:
        while True:
            row = self._truth[self._rng.integers(len(self._truth))]
            picture = cv2.imread(str(self._folder / "queries" / row["query"]), cv2.IMREAD_GRAYSCALE)
            picture = at_area(picture, QUERY_PIXELS * self._rng.uniform(0.6, 1.25), most=1)
            with pypdfium2.PdfDocument(self._folder / "library" / row["answers"][0][0]) as document:
                keypoints = unpack(page_keypoints(rendered(document[0], stored_scale(document[0]))))
                view = first_view(picture)
                fits = filter(None, (view.matcher(turn).fit(keypoints) for turn in range(2) if view))
                if fit := max(fits, key=lambda each: each.weight, default=None):
                    for _ in range(4):
                        with suppress(*DEGENERATE):
                            yield from self._version(document[0], picture, fit)

    def _version(self, sheet: pypdfium2.PdfPage, picture: Grey, fit: Fit) -> Iterator[Example]:
        rng, glyphs = self._rng, edits.glyphs_of(sheet)
        scale, unit = stored_scale(sheet) * rng.choice([1, 1, rng.uniform(0.9, 1.4)]), rng.choice([1, 2])
        page = rendered(sheet, scale * unit)
        size, boxes = np.array(page.shape[::-1]) // unit, edits.in_pixels(glyphs, np.zeros(2), scale * unit, page)
        other = edits.edited(page, boxes, round(self._density * rng.integers(15, 60)), rng)
        stored = edits.erased(other, boxes, 3, rng)
        pair = register(decode_preview(encode_preview(resized(stored, *size))), picture, fit)
        if pair is None:
            return
        frame = pair.page.shape[::-1]
        changed, typed = (resized(edits.change(*pages, unit), *frame) for pages in ((page, other), (other, stored)))
        boxes = edits.in_pixels(glyphs, np.zeros(2), frame[0] / sheet.get_width(), pair.page)
        untouched = cv2.dilate(changed | typed, np.ones((21, 21), np.uint8))[boxes[:, 2], boxes[:, 1]] < 20
        kept, shown = edits.transplant(pair, boxes[untouched], 70 * (self._density == 1), rng)
        changed, added = np.maximum(changed, edits.change(kept, shown, 1)), np.zeros_like(changed)
        pair = replace(pair, page=kept, picture=cv2.LUT(pair.picture, _gamma(np.exp(rng.normal(0, 0.2)))))
        if rng.random() < 0.2:
            struck = pens.struck(kept.shape, edits.words(boxes, 6, rng), 1, rng)
            ink = np.maximum(
                pens.written(kept, 12, self._hands, 1, rng),
                pens.annotated(kept.shape, edits.words(boxes, 6, rng), 1, rng),
            )
            added, changed = (
                cv2.convertScaleAbs(ink, alpha=500),
                np.maximum(changed, cv2.convertScaleAbs(struck, alpha=400)),
            )
            pair = replace(
                pair, picture=inked(pair.picture, 0.8 * cv2.GaussianBlur(np.maximum(ink, struck), (0, 0), 0.8))
            )
        yield Example(pair, {ADDED: added, TYPED: typed, CHANGED: changed}, 90 * (rng.random() < 0.4))


def _gamma(power: float) -> Array:
    return (255 * np.linspace(0, 1, 256) ** power).astype(np.uint8)
