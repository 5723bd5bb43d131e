"""What the checks read off one image. Each is worked out once, also when a picture is held against a whole series."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, cell_max, padded
from esdocimg.features.texture import halve

LEAST_CONTRAST = 22
"""In grey levels. Fainter marks are grain, or print on the back."""
GROUND_RAISED = 60
SHRINK = 4
"""Tones are read at this much less than full size, where blur hardly weakens print."""
_STROKE = np.ones((1, 5), np.uint8)


class Measures:
    def __init__(self, image: Array) -> None:
        """Only the tones of a colour image can be read."""
        self.image = image

    @cached_property
    def contrast(self) -> Grey:
        """The range of greys in each cell."""
        smooth = cv2.addWeighted(self.image[1:], 0.5, self.image[:-1], 0.5, 0)
        smooth = cv2.addWeighted(smooth[:, 1:], 0.5, smooth[:, :-1], 0.5, 0)
        smooth = cv2.copyMakeBorder(smooth, 1, 0, 1, 0, cv2.BORDER_REPLICATE)
        return cell_max(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)))

    @cached_property
    def glyphs(self) -> Array:
        """The cells with edges that run both ways, which rules and the edges of bands have only at their corners."""
        across, down = (cv2.morphologyEx(self.image, cv2.MORPH_GRADIENT, line) for line in (_STROKE, _STROKE.T))
        both = cell_max(cv2.erode(cv2.min(across, down), np.ones((2, 2), np.uint8)))
        return both > np.maximum(cell_max(cv2.max(across, down)) // 3, LEAST_CONTRAST)

    @cached_property
    def ground(self) -> Array:
        """For each cell, the brightness behind the print, raised so that dark grounds compare well."""
        return cv2.medianBlur(np.ascontiguousarray(self.image[::CELL, ::CELL]), 5) + np.float32(GROUND_RAISED)

    @cached_property
    def strokes(self) -> Array:
        """The fine detail, at half size."""
        half = cv2.pyrDown(self.image).astype(np.float32)
        return half - cv2.blur(half, (5, 5))

    @cached_property
    def stroke_power(self) -> Array:
        return self.shared_strokes(self)

    def shared_strokes(self, other: Measures) -> Array:
        """Around each cell, the mean product of the two images' strokes."""
        return cv2.blur(self.strokes * other.strokes, (12, 8), anchor=(4, 2))[::4, ::4].clip(0)

    @cached_property
    def tones(self) -> Array:
        return halve(halve(padded(self.image))).astype(np.float32)

    @cached_property
    def letters(self) -> Array:
        return self._detail(5)

    @cached_property
    def words(self) -> Array:
        """The tones' detail, in a band of sizes from words to the gaps between lines."""
        return self._detail(13)

    def _detail(self, reach: int) -> Array:
        """As a share of the brightness around it, so that shadows drop out."""
        paper = cv2.blur(cv2.dilate(self.tones, np.ones((reach + 2, reach + 2), np.uint8)), (5, 5))
        return (cv2.GaussianBlur(self.tones, (3, 3), 0.7) - cv2.blur(self.tones, (reach, reach))) / (paper + 10)
