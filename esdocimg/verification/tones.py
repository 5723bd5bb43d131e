"""The strength and colour of ink, to which the change detector is blind on purpose."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.verification.detector import CELL

SHRINK = 4
"""Tones are read at this much less than full size, where blur hardly weakens print."""
MARGIN = 0.06
"""The share of a page's sides in which a picture may show the desk, or the frame of a screen."""
LEAST_INK = 0.02
"""As a share of the brightness around it."""
OTHER_TONE, OTHER_HUE = np.log(1.7), 0.3
COLOURED = 0.06
"""By how much the three colours of an ink differ, as a share of the brightness around it."""
OTHER_GROUND = 60
"""In grey levels. Printers fill in the print on a dark band, so ink is compared on the page's main ground only."""
EVEN = 0.12
"""How little the like print around a place may vary. Defocus fades all print near it, and glare the paper too."""
LEAST_CELLS = 8
"""About a word."""


def residual(page: Grey, picture: Grey, visible: Array) -> float:
    """One less the squared correlation of the two, in a band of sizes from words to the gaps between lines."""
    inside = cv2.erode(_shrunk(visible), np.ones((3, 3), np.uint8)) > 0.99
    rows, columns = (max(round(MARGIN * side), 1) for side in inside.shape)
    inside[:rows] = inside[-rows:] = inside[:, :columns] = inside[:, -columns:] = False
    ours, theirs = (_detail(_shrunk(each), 13)[inside] for each in (page, picture))
    return 1 - float(ours @ theirs) ** 2 / (float(ours @ ours) * float(theirs @ theirs) + 1e-9)


def recoloured(page: Array, picture: Array, same: Array, light: Array) -> Array:
    """Of the cells whose glyphs are the `same`, those in another tone or, if both images have colour, another hue."""
    ours, theirs = (
        _detail(_shrunk(each), 5).reshape(-1, -(-page.shape[1] // CELL) * 2, each[0, 0].size)
        for each in (page, picture)
    )
    shape = ours.mean(axis=2, keepdims=True)
    power = np.sqrt(_cell_means(shape * shape).clip(1e-12))
    ink, seen = (_cell_means(each * shape) / power for each in (ours, theirs))
    tone, shown = ink.mean(axis=2), seen.mean(axis=2)
    ground = _cell_means(cv2.blur(_shrunk(page), (5, 3))).reshape(*same.shape, -1).mean(axis=2)
    same = same & (tone > LEAST_INK) & (shown > 0.1 * LEAST_INK)
    found = np.zeros_like(same)
    if np.count_nonzero(same) < 4 * LEAST_CELLS:
        return found
    same &= np.abs(ground - np.percentile(ground[same], 50, method="nearest")) < OTHER_GROUND
    found[same] = _other_hue(ink[same] / tone[same, None] - 1, seen[same] / shown[same, None] - 1)
    return _words(found) | _other_tone(np.log(tone + 1e-6), np.log(np.abs(shown) + 1e-6), same, light)


def other_ink(page: Rgb, picture: Rgb) -> Array:
    """The cells with strokes of a strong colour that the page does not have there: a stamp, however level it is."""
    ours, theirs = (np.ptp(_detail(_shrunk(each), 13), axis=2) for each in (page, picture))
    return _cell_means(theirs - 2 * ours) > COLOURED


def _other_hue(ours: Array, theirs: Array) -> Array:
    """The capture may shift all hues alike, and dull them down to grey."""
    coloured = np.linalg.norm(ours, axis=1) > OTHER_HUE
    theirs = theirs - (np.median((theirs - ours)[~coloured], axis=0) if not coloured.all() else 0)
    kept = (theirs * ours).sum(axis=1)[coloured] / (ours * ours).sum(axis=1)[coloured]
    expected = ours * (max(float(np.median(kept)), 0) if coloured.any() else 1)
    return np.abs(theirs - expected).max(axis=1) > OTHER_HUE + 0.5 * np.abs(expected).max(axis=1)


def _other_tone(ours: Array, theirs: Array, same: Array, light: Array) -> Array:
    """Printers and cameras bend the scale of tones, so print is only held against print of its own tone."""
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
        ):
            odd[own > 0] = False
    return odd


def _words(cells: Array) -> Array:
    return cells & (cv2.boxFilter(cells.view(np.uint8), -1, (9, 3), normalize=False) >= LEAST_CELLS)


def _shrunk(image: Array) -> Array:
    padded = cv2.copyMakeBorder(image, 0, -len(image) % CELL, 0, -image.shape[1] % CELL, cv2.BORDER_REPLICATE)
    return cv2.resize(padded, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA).astype(np.float32)


def _detail(image: Array, reach: int) -> Array:
    """As a share of the brightness around it, so that shadows drop out."""
    paper = cv2.blur(cv2.dilate(image, np.ones((reach + 2, reach + 2), np.uint8)), (5, 5))
    return (cv2.GaussianBlur(image, (3, 3), 0.7) - cv2.blur(image, (reach, reach))) / (paper + 10)


def _cell_means(values: Array) -> Array:
    step = CELL // SHRINK
    return cv2.blur(values, (4 * step, 2 * step)).reshape(values.shape)[step // 2 :: step, step // 2 :: step]
