"""The ink that one page has and its likeness lacks, and the places where too little shows to tell."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.documents.likeness import Likeness

CELL = 16
PLAY = 0.15
"""An edge may be off by twice this many pixels."""
PRINT = 36
"""The least contrast of print, in grey levels."""
LEAST_SHARE, MOST_SHARE = 0.13, 0.5
"""The bounds of the threshold, as shares of the contrast of the print at that place."""
JAGGED_SHARE = 0.3
"""The lower bound for a black-and-white scan."""
TYPICAL = 3.0
"""Within those bounds, a difference must be this many times what is usual on the print around it."""
ON_PAPER = 44
"""The grey levels that ink must have on bare paper. Creases and print on the back have fewer."""
WHITE = 235
"""Where the original is lighter than this, it has no ink to lose."""
SLIDE = 6
LETTER = 8.0
"""The reach of a refit. Renderers round the place of each letter on its own."""
STROKE = 0.16
"""The size of the parts that tell letters apart, as a share of their height."""
FAINT = 0.78
"""The share of the threshold from which ink counts beside a difference of the other sign."""
MOST_REFITTED = 1200
_LINE = np.ones((1, 7), np.uint8)
_AROUND, _PATCH = np.ones((3, 3), np.uint8), np.ones((11, 5), np.uint8)


@dataclass(frozen=True)
class Residue:
    gained: Array
    lost: Array
    """1 on the pixels where the copy is surely darker, and lighter."""
    exchanged: Array
    """1 in the cells where ink was both gained and lost within one letter, if only faintly."""
    darker: Array
    """By how many grey levels the copy is darker."""
    lettered: Array
    clarity: Array
    """For each cell, whether it has letters, and the strength of their detail as a multiple of the threshold."""
    agreement: float
    """The share of the printed cells in which the two are much alike."""


def residue(likeness: Likeness, visible: Array, letter: float) -> Residue:
    """`letter` is the height of small letters in pixels."""
    expected = cv2.add(likeness.expected, 0, dtype=cv2.CV_8U)
    darker = likeness.original - likeness.copy
    darker *= visible
    slack = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, _AROUND) * np.float32(PLAY)
    least = LEAST_SHARE
    if likeness.fickle is not None:
        slack, least = 1.7 * slack + likeness.fickle, JAGGED_SHARE
    contrast = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((11, 11), np.uint8))
    excess = np.abs(darker) - slack
    strength = cell_max(contrast).astype(np.float32)
    printed = (strength > PRINT) & (cell_max(1 - visible) == 0)
    shares = cell_max(excess).clip(0) / np.maximum(strength, PRINT)
    doubt = TYPICAL * _usual(shares, printed)
    grain = float(np.median(cell_max(excess)[~printed])) if not printed.all() else 0.0
    share = _spread_out(doubt.clip(least, MOST_SHARE), darker.shape)
    # Near print the threshold is that of the print, and it rises to that of bare paper as the print fades out.
    threshold = np.maximum(share * contrast, np.maximum(ON_PAPER - contrast * np.float32(0.5), 2.2 * grain + 8))
    flagged = excess > threshold
    gained = (flagged & (darker > 0)).view(np.uint8)
    lost = (flagged & (darker < 0) & (likeness.original < WHITE)).view(np.uint8)
    exchanged = _acquit(likeness, threshold + slack, darker, gained, lost)
    detail = cell_max(cv2.absdiff(expected, cv2.GaussianBlur(expected, (0, 0), STROKE * letter)))
    needed = np.maximum(np.maximum(doubt, least) * strength, 2.2 * grain + 8)
    lettered = _lettered(likeness.sharp) & (cell_max(1 - visible) == 0)
    clarity = _mean_near(detail * lettered) / (_mean_near(needed * lettered) + 1e-3)
    agreement = float((shares[printed] < MOST_SHARE).mean()) if printed.any() else 0.0
    return Residue(gained, lost, exchanged, darker, lettered, clarity, agreement)


def cell_max(image: Array) -> Array:
    return cv2.dilate(image, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]


def _lettered(page: Array) -> Array:
    """The cells with edges that run both ways."""
    page = cv2.add(page, 0, dtype=cv2.CV_8U)
    across, down = (cv2.morphologyEx(page, cv2.MORPH_GRADIENT, line) for line in (_LINE, _LINE.T))
    return cell_max(np.minimum(across, down)) > np.maximum(0.6 * cell_max(np.maximum(across, down)), PRINT)


def _mean_near(cells: Array) -> Array:
    return cv2.blur(cells.astype(np.float32), (9, 5))


def _spread_out(cells: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(cells, None, fx=CELL, fy=CELL)[: shape[0], : shape[1]]


def _usual(shares: Array, printed: Array) -> Array:
    """The median over the print near each cell, leaning on the page's where there is little."""
    if not printed.any():
        return np.zeros_like(shares)
    overall = np.median(shares[printed])
    levels = np.linspace(0.01, MOST_SHARE / 2, 25, dtype=np.float32)

    def near(cells: Array) -> Array:
        return cv2.boxFilter(cells.astype(np.float32), -1, (15, 11), normalize=False)

    half = (near(printed) + 20) / 2
    above = [near(printed & (shares > level)) + 20 * (shares[printed] > level).mean() > half for level in levels]
    return np.maximum(np.sum(above, axis=0) * np.float32(levels[1] - levels[0]), overall).astype(np.float32)


def _acquit(likeness: Likeness, threshold: Array, darker: Array, gained: Array, lost: Array) -> Array:
    """Take off what a small shift, or a little more blur or light, explains: creases and shallow focus.

    Gives the cells where ink was exchanged.
    """
    exchanged = np.zeros_like(gained)
    rows, columns = np.nonzero(cell_max(gained | lost))
    height, width = threshold.shape
    side = 3 * CELL
    if len(rows) > MOST_REFITTED or min(height, width) < side + 2 * SLIDE:
        return exchanged
    for top, left in zip((rows * CELL).tolist(), (columns * CELL).tolist(), strict=True):
        y = min(max(top - CELL, SLIDE), height - side - SLIDE)
        x = min(max(left - CELL, SLIDE), width - side - SLIDE)
        tile = np.s_[y : y + side, x : x + side]
        original = likeness.original[tile]
        if np.ptp(original) < PRINT:
            continue
        flagged = np.nonzero(gained[top : top + CELL, left : left + CELL] | lost[top : top + CELL, left : left + CELL])
        down, across = (
            np.exp(-(((np.arange(side, dtype=np.float32) - start - float(at.mean())) / LETTER) ** 2))
            for start, at in zip((top - y, left - x), flagged, strict=True)
        )
        copy = _slid(original, likeness.copy[y - SLIDE : y + side + SLIDE, x - SLIDE : x + side + SLIDE])
        limit = threshold[tile]
        inner = np.s_[max(top - y - 2, 0) : top - y + CELL + 2, max(left - x - 2, 0) : left - x + CELL + 2]
        refitted, before = _refit(original, copy, np.outer(down, across).ravel() + 0.01), darker[tile][inner]
        before[:] = _lesser(refitted[inner], before)
        cell = np.s_[top : top + CELL, left : left + CELL]
        remains = (np.abs(darker[cell]) > 0.9 * threshold[cell]).view(np.uint8)
        gained[cell] &= remains
        lost[cell] &= remains
        if (gained[cell].any() or lost[cell].any()) and _jostled(original, copy, limit)[inner].max() < 0.9:
            gained[cell] = lost[cell] = 0
        letter = np.ix_(down > 0.2, across > 0.35)
        sure, fitted = ((each / limit)[letter] for each in (_lesser(refitted, original - copy), refitted))
        exchanged[cell] = min(sure.max(), -sure.min()) > FAINT or min(fitted.max(), -fitted.min()) > 1
    return exchanged


def _lesser(first: Array, second: Array) -> Array:
    """The one nearer to 0, and 0 where their signs differ. A refit may excuse a difference, but not make one."""
    return first.clip(np.minimum(second, 0), np.maximum(second, 0))


def _slid(original: Array, around: Array) -> Array:
    """The copy's tile, from the middle of `around` unless it fits much better elsewhere."""
    scores = cv2.matchTemplate(around, original, cv2.TM_SQDIFF)
    best, _, (left, top), _ = cv2.minMaxLoc(scores)
    if best > 0.6 * scores[SLIDE, SLIDE]:
        left = top = SLIDE
    return around[top : top + len(original), left : left + len(original)]


def _jostled(original: Array, copy: Array, limit: Array) -> Array:
    """The worst difference around each pixel, in thresholds, when every small patch may move by a pixel of its own."""
    best = np.full_like(original, np.inf)
    middle = (len(original) - 1) / 2
    for right, down in product((-1, -0.5, 0, 0.5, 1), repeat=2):
        moved = cv2.getRectSubPix(copy, original.shape, (middle + right, middle + down))
        np.minimum(best, cv2.dilate(cv2.absdiff(original, moved) / limit, _PATCH), out=best)
    return best


def _refit(original: Array, copy: Array, focus: Array) -> Array:
    """How much darker the copy's tile is, after a first-order change of place, blur, stroke weight and tone."""
    reversed_print = original.mean() < 0.6 * original.max()
    ground = original.min() if reversed_print else original.max()
    if reversed_print:  # Sharpening leaves a dark halo.
        copy = np.maximum(copy, np.minimum(original, np.median(original)))
    darker = (original - copy).ravel()
    orders = ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    slopes = [cv2.Sobel(original, -1, *order, scale=0.125 if sum(order) == 1 else 0.25) for order in orders]
    terms = np.stack([*slopes, cv2.magnitude(*slopes[:2]), original - ground, np.full_like(original, 100)]).reshape(
        8, -1
    )
    bounds, trust = np.array([1, 1, 0.8, 0.8, 0.6, 0.7, 0.25, 0.15]), np.ones_like(darker)
    if reversed_print:  # The page's model was fitted to dark print, and cameras sharpen light print otherwise.
        bounds *= (1, 1, 3, 3, 1, 1.5, 2.5, 2)
    for _ in range(2):
        weighted = terms * (trust * focus)
        mix = np.linalg.solve(weighted @ terms.T + 100 * np.eye(8), weighted @ darker).clip(-bounds, bounds)
        left_over = darker - mix.astype(np.float32) @ terms
        trust = 1 / (1 + (left_over / 20) ** 2)
    return left_over.reshape(original.shape)
