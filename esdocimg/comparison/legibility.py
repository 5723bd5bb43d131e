"""Where a picture shows its page's print, and where it could have."""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import grown, near_mean
from esdocimg.comparison.measures import LEAST_CONTRAST, Measures

SAME_LIGHT = 0.12
"""The logarithm of how much brighter or darker bare paper may be than the paper of legible print near it."""
FADED = 0.5
"""Print has vanished if it keeps less than this share of the contrast that print near it keeps."""
NEAR = 41, 41
ONE_GREY, FULL = 90, 0.8
"""A step in a preview of four greys, and the share of the usual contrast from which print is not faint."""


def correlating(page: Measures, picture: Measures) -> Array:
    """The cells where the strokes of the two correlate."""
    return page.shared_strokes(picture) > 0.6 * np.sqrt(page.stroke_power * picture.stroke_power)


def telling(page: Measures, picture: Measures, legible: Array, light: Array) -> Array:
    """The cells that can give evidence of other print: where the picture shows something, or surely would have.

    Print also vanishes under glare, a shadow or the desk, and pale print in a 1-bit scan. So bare paper is evidence
    only in the light in which print was `legible` near it, and only if print as pale was.
    """
    contrast, seen = page.contrast + np.float32(1), picture.contrast
    if not legible.any():
        return seen > LEAST_CONTRAST
    shows = seen > np.maximum(FADED * contrast * near_mean(seen / contrast, legible, NEAR), LEAST_CONTRAST)
    alike = np.abs(light - near_mean(light, legible, NEAR)) < SAME_LIGHT
    return shows | (alike & (contrast > 0.8 * np.median(contrast[legible])))


def lost_by_old_preview(page: Measures, picture: Measures) -> Array:
    """The cells whose print may be too faint for a preview of store format 1, which had four greys."""
    usual = np.median(picture.contrast[page.glyphs]) if page.glyphs.any() else 255
    faint = (page.contrast <= ONE_GREY) & (picture.contrast < FULL * usual)
    return ~grown(page.glyphs & ~faint) & ~grown(picture.contrast >= FULL * usual) | faint & (page.ground < 200)
