"""The strength and colour of ink, to which the change detector is blind on purpose."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import CELL, padded
from esdocimg.comparison.measures import SHRINK, Measures

MARGIN = 0.06
"""The share of a page's sides in which a picture may show the desk, or the frame of a screen."""
LEAST_INK = 0.02
"""As a share of the brightness around it."""
OTHER_TONE, OTHER_HUE = np.log(1.7), 0.3
OTHER_GROUND = 60
"""In grey levels. Printers fill in the print on a dark band, so ink is compared on the page's main ground only."""
EVEN = 0.12
"""How little the like print around a place may vary. Defocus fades all print near it, and glare the paper too."""
LEAST_CELLS = 8
"""About a word."""


def residual(page: Measures, picture: Measures, visible: Array) -> float:
    """One less the squared correlation of the two images' words."""
    inside = cv2.erode(padded(visible)[::SHRINK, ::SHRINK], np.ones((4, 4), np.uint8), anchor=(1, 1)) > 0
    rows, columns = (max(round(MARGIN * side), 1) for side in inside.shape)
    inside[:rows] = inside[-rows:] = inside[:, :columns] = inside[:, -columns:] = False
    ours, theirs = page.words[inside], picture.words[inside]
    return 1 - float(ours @ theirs) ** 2 / (float(ours @ ours) * float(theirs @ theirs) + 1e-9)


def recoloured(page: Measures, picture: Measures, same: Array, light: Array, depth: Array) -> Array:
    """Of the cells whose glyphs are the `same`, those in another tone or, if both images have colour, another hue.

    `depth` is the range of the picture's greys in each cell.
    """
    ours, theirs = np.atleast_3d(page.letters, picture.letters)
    shape = ours.mean(axis=2, keepdims=True)
    power = np.sqrt(_cell_means(shape * shape).clip(1e-12))
    ink, seen = (_cell_means(each * shape) / power for each in (ours, theirs))
    tone, shown = ink.mean(axis=2), seen.mean(axis=2)
    ground = _cell_means(cv2.blur(page.tones, (5, 3))).reshape(*same.shape, -1).mean(axis=2)
    same = same & (tone > LEAST_INK) & (shown > 0.1 * LEAST_INK)
    found = np.zeros_like(same)
    if np.count_nonzero(same) < 4 * LEAST_CELLS:
        return found
    same &= np.abs(ground - np.percentile(ground[same], 50, method="nearest")) < OTHER_GROUND
    found[same] = _other_hue(ink[same] / tone[same, None] - 1, seen[same] / shown[same, None] - 1)
    return _words(found) | _other_tone(np.log(tone + 1e-6), np.log(np.abs(shown) + 1e-6), same, light, depth)


def _other_hue(ours: Array, theirs: Array) -> Array:
    """The capture may shift all hues alike, and dull them down to grey."""
    coloured = np.linalg.norm(ours, axis=1) > OTHER_HUE
    theirs = theirs - (np.median((theirs - ours)[~coloured], axis=0) if not coloured.all() else 0)
    kept = (theirs * ours).sum(axis=1)[coloured] / (ours * ours).sum(axis=1)[coloured]
    expected = ours * (max(float(np.median(kept)), 0) if coloured.any() else 1)
    return np.abs(theirs - expected).max(axis=1) > OTHER_HUE + 0.5 * np.abs(expected).max(axis=1)


def _other_tone(ours: Array, theirs: Array, same: Array, light: Array, depth: Array) -> Array:
    """Printers and cameras bend the scale of tones, so print is only held against print of its own tone.

    Strokes that are as dark as those, and only thicker or thinner, are what a 1-bit scan makes of any grey.
    """
    steps, gain = np.rint(ours / OTHER_TONE), theirs - ours
    for step in np.unique(steps[same]):
        gain[steps == step] -= np.median(gain[same & (steps == step)])
    odd = _words(same & (np.abs(gain) > OTHER_TONE))
    count, labels = cv2.connectedComponents(cv2.dilate(odd.view(np.uint8), np.ones((3, 9), np.uint8)))
    for label in range(1, count):
        own = (labels == label).view(np.uint8)
        around = (cv2.dilate(own, np.ones((31, 31), np.uint8)) > own) & same
        around &= np.abs(ours - np.median(ours[odd & (own > 0)])) < OTHER_TONE / 2
        if (
            np.count_nonzero(around) < 2 * LEAST_CELLS
            or np.percentile(np.abs(gain[around]), 75) > EVEN
            or abs(np.median(light[odd & (own > 0)]) - np.median(light[around])) > EVEN / 3
            or abs(np.log((np.median(depth[odd & (own > 0)]) + 1) / (np.percentile(depth[around], 75) + 1))) < EVEN
        ):
            odd[own > 0] = False
    return odd


def _words(cells: Array) -> Array:
    return cells & (cv2.boxFilter(cells.view(np.uint8), -1, (9, 3), normalize=False) >= LEAST_CELLS)


def _cell_means(values: Array) -> Array:
    step = CELL // SHRINK
    return cv2.blur(values, (4 * step, 2 * step)).reshape(values.shape)[step // 2 :: step, step // 2 :: step]
