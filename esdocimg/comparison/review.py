"""A second look at the places that may have changed, by test-time augmentation.

One look at every cell of a page finds a few that seem changed by chance. Mirrored, shifted and magnified, they no
longer do, while other print still does.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import CELL
from esdocimg.comparison.channels import channels
from esdocimg.comparison.detector import CHANGED, against_rest, scores
from esdocimg.registration.pair import Pair


class Look(NamedTuple):
    zoom: float
    mirrored: tuple[int, ...]
    """The axes."""
    centre: tuple[int, int]
    """Where in the crop the place is put: in the middle of a cell, on an edge or on a corner."""


LOOKS = (
    Look(1, (-1,), (48, 40)),
    Look(1, (-2,), (48, 36)),
    Look(1.4, (), (44, 36)),
    Look(1.4, (-1,), (48, 40)),
    Look(0.75, (-1, -2), (44, 40)),
)
MORE_LOOKS = (
    Look(1, (), (44, 36)),
    Look(1, (), (52, 44)),
    Look(1, (-1, -2), (52, 36)),
    Look(1.2, (), (48, 44)),
    Look(1.2, (-2,), (52, 40)),
    Look(0.85, (), (52, 36)),
    Look(1.7, (), (48, 40)),
)
CLOSE = 1.5
"""A mean so near the log odds that accuse could be on either side of them by chance, and gets more looks."""
CROP = 96, 80
DOUBTFUL = 0.0, 6.5
"""Between these log odds, a second look can matter."""
MOST_PLACES = 20
PLAINLY_CHANGED = 10
"""Where the peaks together pass the log odds that accuse by so much, a second look cannot acquit the page."""
MOST_EACH = PLAINLY_CHANGED / 3
AROUND = np.ones((3, 5), np.uint8)


def reviewed(pair: Pair, odds: Array, cells: Array, accusing: float, zoom: float) -> Array:
    """The log odds, with those of a change averaged over several looks around its highest peaks among these cells."""
    changed = np.where(cells, against_rest(odds)[CHANGED], -np.inf).astype(np.float32)
    highest = changed == cv2.dilate(changed, AROUND)
    peaks = np.argwhere(highest & (changed > DOUBTFUL[0]) & (changed < DOUBTFUL[1]))
    peaks = peaks[np.argsort(-changed[tuple(peaks.T)], kind="stable")[:MOST_PLACES]]
    if not len(peaks) or (changed[highest] - accusing).clip(0, MOST_EACH).sum() >= PLAINLY_CHANGED:
        return odds
    labels, revised = cv2.connectedComponents((changed > DOUBTFUL[0]).view(np.uint8))[1], changed.copy()
    for row, column in peaks:
        first, place = changed[row, column], (np.array([column, row]) + 0.5) * CELL
        seen = [first, *_seen(pair, place, zoom, LOOKS)]
        if abs(np.mean(seen) - accusing) < CLOSE:
            seen += _seen(pair, place, zoom, MORE_LOOKS)
        mean = np.mean(seen)
        below = (labels == labels[row, column]) & (changed <= first)  # Lower peaks come later, and take their part.
        revised[below] = np.minimum(changed[below], mean)
        revised[row, column] = mean
    odds = odds.copy()
    odds[CHANGED][cells] += revised[cells] - changed[cells]
    return odds


def _seen(pair: Pair, place: Array, zoom: float, looks: tuple[Look, ...]) -> list[float]:
    planes = channels(*np.hstack([_crop(pair, place, zoom * look.zoom, look.centre) for look in looks]))
    views = scores(*map(np.flip, np.split(planes, len(looks), axis=1), (look.mirrored for look in looks)))
    return list(map(_peak, views, looks))


def _crop(pair: Pair, place: Array, zoom: float, centre: tuple[int, int]) -> list[Array]:
    to_page = np.column_stack([np.eye(2) / zoom, place - np.divide(centre, zoom)])
    return [
        cv2.warpAffine(image, to_page, CROP, flags=flag | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)
        for image, flag in ((pair.page, cv2.INTER_CUBIC), (pair.picture, cv2.INTER_CUBIC), (pair.visible, 0))
    ]


def _peak(view: Array, look: Look) -> float:
    x, y = look.centre
    near = np.s_[(y - 12) // CELL : (y + 11) // CELL + 1, (x - 12) // CELL : (x + 11) // CELL + 1]
    return float(against_rest(np.flip(view, look.mirrored))[CHANGED][near].max())
