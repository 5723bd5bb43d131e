"""Form dropout: the ink on a returned form, without the form's own print."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison import recognition
from esdocimg.comparison.cells import CELL, cells_in, grown, pixels_of
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, TYPED, level
from esdocimg.comparison.result import Comparison
from esdocimg.comparison.textlines import cut_out, lines_through
from esdocimg.forms.records import FormEntry
from esdocimg.structure import Box, FormField, joined

DARKER, FAINT = 0.76, 0.88
"""Ink leaves less than this share of the light that the blank has there; and a stroke goes on through so much."""
HALO, WIDEST, GAP = 0.3, 6.0, 0.9
"""In millimetres: how far a scan spreads print; the widest blot; and the gap that print makes in a stroke across it."""
LEAST_INK, LEAST_WORD, LEAST_SIGNATURE = 0.18, 1.5, 3.0
"""In square millimetres."""
OWN = 0.3
"""A mark is an entry's if this share of it lies within. A neighbour's tail and a coffee ring have less."""
SEEN = -2.0
"""The detectors' log odds of new ink without which darker pixels are a crease or a shadow."""


def _free_words(ink: Array, printed: Array, gap: Array, least: float) -> Array:
    """Numbers the runs of strokes that touch no print. No rule has cut them from a larger mark, so each stands alone.

    Otherwise the handwriting in close rows would be one mark, of which no row has its share.
    """
    strokes = cv2.connectedComponents(ink)[1]
    free = ink * ~np.isin(strokes, strokes[grown(printed)])
    runs = cv2.connectedComponents(cv2.dilate(free, gap[:1], iterations=2))[1] * free
    return runs * (np.bincount(runs.ravel()) > least)[runs]


class Dropout:
    """The new ink in a comparison of whole pages, given the page's longer side."""

    def __init__(self, found: Comparison, millimetres: float) -> None:
        self._found, self._scale = found, max(found.pair.page.shape) / millimetres

    def _square(self, millimetres: float) -> Array:
        return np.ones((2 * round(millimetres * self._scale / 2) + 1,) * 2, np.uint8)

    def _paper(self, image: Array) -> Array:
        return cv2.blur(cv2.morphologyEx(cv2.blur(image, (3, 3)), cv2.MORPH_CLOSE, self._square(WIDEST)), (9, 9))

    @cached_property
    def _marks(self) -> tuple[Array, Array]:
        """For each pixel of new ink the number of its mark, and each mark's pixels. Pale parts do not break a mark."""
        pair, odds = self._found.pair, self._found.maps.odds
        page, picture = (cv2.divide(each, self._paper(each), scale=255) for each in (pair.page, pair.picture))
        due = cv2.erode(page, self._square(2 * HALO))
        dark, faint = (pair.visible * (picture < share * due - 10) for share in (DARKER, FAINT))
        near, farther = (cv2.dilate(faint, self._square(reach)) for reach in (GAP, 2 * GAP))
        count, labels = cv2.connectedComponents(np.where(printed := due < 255 * FAINT, farther, near))
        words = _free_words(faint, printed, self._square(GAP), LEAST_WORD * self._scale**2)
        labels = np.where(words > 0, count + words, labels)
        seen = dark & pixels_of(grown(level(odds, ADDED, TYPED, CHANGED) > SEEN), page.shape)
        return labels * seen, np.bincount(labels[dark > 0], minlength=labels.max() + 1)

    @cached_property
    def mask(self) -> Array:
        """1 on the pixels of new ink."""
        return (self._marks[0] > 0).view(np.uint8)

    @cached_property
    def picture(self) -> Rgb:
        """The new ink in its own colours, on white."""
        colours = self._found.colours[1] if self._found.colours else np.dstack([self._found.pair.picture] * 3)
        near = (cv2.dilate(self.mask, self._square(2 * HALO)) > 0) & (
            cv2.erode(self._found.pair.page, self._square(HALO)) > 160
        )
        return np.where(
            (near | self.mask)[..., None], cv2.divide(colours, self._paper(colours), scale=255), np.uint8(255)
        )

    def entries(self, fields: Sequence[FormField]) -> tuple[FormEntry, ...]:
        """What is in each field; or, if there is none, in each place where ink was added."""
        added = (each.box for each in self._found.differences if each.kind == "added")
        return tuple(
            map(self._entry, fields or [FormField(f"ink {n}", "text", box, True) for n, box in enumerate(added, 1)])
        )

    def _entry(self, field: FormField) -> FormEntry:
        maps, (labels, sizes), signature = self._found.maps, self._marks, field.kind == "signature"
        within = np.bincount(cut_out(labels, field.box).ravel(), minlength=len(sizes))[1:]
        ink = within[within > OWN * sizes[1:]].sum() / self._scale**2
        reach = CELL / 2 / np.array(labels.shape[::-1])
        cells = cells_in([tuple(np.add(field.box, [*-reach, *reach]))], labels.shape)
        if ink > (LEAST_SIGNATURE if signature else LEAST_INK) or not field.empty:
            odds = maps.odds[:, cells]
            typed = (level(odds, TYPED) > 0).sum() > (level(odds, ADDED) > 0).sum() or not (ink or field.empty)
            text = self._text(field.box, field.empty) if typed and field.kind == "text" else None
            return FormEntry(field.name, field.box, True, text, signature)
        hidden = ~maps.shown[cells] | (maps.unclear & (level(maps.odds, COVERED, CHANGED) > 0))[cells]
        illegible = maps.unclear[(near := grown(cells, 4, 8) & maps.glyphs)].sum() > 0.6 * near.sum()
        return FormEntry(field.name, field.box, None if hidden.mean() > 0.3 or illegible else False, None, signature)

    def _text(self, box: Box, was_empty: bool) -> str | None:
        """The type in a box, or None unless all of it is read."""
        image = cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY) if was_empty else self._found.pair.picture
        if not (own := cut_out(image, box)).size:
            return None
        own = np.pad(own, 2 * CELL, constant_values=np.median(own))
        lines = [recognition.read_line(cut_out(own, line)) for line in lines_through(own, (0, 0, 1, 1))]
        if not any(lines) or min(each.confidence for line in lines for each in line) < recognition.SURE:
            return None
        return "\n".join(joined([each.word for each in line]) for line in lines if line)
