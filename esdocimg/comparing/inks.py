"""Sort the ink that differs into dust, changed print, and the marks of pens and stamps."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.comparing.records import Kind

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

LEAST_MASS = 0.008
"""The least ink that counts on print, as a share of a black square as high as a small letter."""
SPECK_MASS = 0.12
"""The most ink that is dust when it lies away from print."""
COLORED = 0.1
"""How far the colour of added ink lies from that of print, as a share of its darkness."""
MOST_PIECES = 3000


def letter_height(page: Grey) -> float:
    """The height of the page's small letters in pixels, but no more than body text would have on a page this size."""
    most = 0.0075 * page.size**0.5
    ink = cv2.compare(cv2.subtract(cv2.blur(page, (21, 21)), page), 40, cv2.CMP_GT)
    _, _, widths, heights, _ = cv2.connectedComponentsWithStats(ink)[2][1:].T
    heights = heights[(heights > 0.3 * most) & (widths > 0.2 * most)]
    return min(float(np.percentile(heights, 30)), most) if len(heights) >= 20 else most


def without_dust(mask: Array, darkness: Array, print_: Array, letter: float) -> Array:
    """The mask less its specks. The larger the specks on bare paper, the larger those that are excused on print."""
    if not mask.any():
        return mask
    count, labels = cv2.connectedComponents(cv2.dilate(mask, np.ones((3, 3), np.uint8)))
    places = np.flatnonzero(labels)
    owners = labels.ravel()[places]
    mass = np.bincount(owners, darkness.ravel()[places], count) / 255
    reach = 2 * round(0.5 * letter) + 1
    near = cv2.dilate(print_, np.ones((reach, 2 * reach + 1), np.uint8))
    apart = np.bincount(owners, near.ravel()[places], count) == 0
    small = mass < SPECK_MASS * letter**2
    specks = mass[1:][(apart & small)[1:]]
    dust = 1.3 * float(np.percentile(specks, 75)) if len(specks) >= 2 else 0.0
    kept = np.where(apart, ~small, mass > np.clip(dust, LEAST_MASS * letter**2, SPECK_MASS / 3 * letter**2))
    result = np.zeros_like(mask)
    result.ravel()[places] = kept[owners] & mask.ravel()[places]
    return result


def clusters(mask: Array, letter: float) -> Iterator[tuple[Rectangle, Array]]:
    """Groups of ink with no gap wider than a word space, each with its own pixels inside its box."""
    if not mask.any():
        return
    gap = np.ones((round(1.2 * letter) | 1, round(2 * letter) | 1), np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, gap))
    for number, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[top : top + height, left : left + width]
        own = mask[window] & (labels[window] == number)
        x, y, width, height = cv2.boundingRect(own)
        yield (left + x, top + y, left + x + width, top + y + height), own[y : y + height, x : x + width]


def kind_of_gain(own: Array, copy: Rgb, paper: Array, print_: Array, cast: Array, letter: float) -> Kind:
    """Whether new ink alters or adds to the print, or is a mark. `copy` and `print_` are cut to its box."""
    height, width = own.shape
    touching = bool((cv2.dilate(print_, np.ones((3, 3), np.uint8)) & own).any())
    if touching and max(height, width) < 2 * letter:
        return "changed"
    ink = own > 0
    if np.abs(hue(copy[ink], paper) - cast).max() > COLORED:
        return "added"
    in_line = height < 2.4 * letter and (width < 3 * letter or (height > 0.7 * letter and own.mean() > 0.17))
    return "changed" if in_line or _typeset(own, letter) else "added"


def hue(ink: Array, paper: Array) -> Array:
    """How much more of red and of blue than of green some pixels of ink let through, as shares of their darkness."""
    taken = 1 - ink.mean(axis=0) / (paper.mean(axis=0) + 1)
    return (taken[1] - taken[[0, 2]]) / max(float(taken.max()), 0.2)


def _typeset(own: Array, letter: float) -> bool:
    """Whether most of the ink is in pieces that end on a level baseline with a neighbour."""
    pieces = cv2.connectedComponentsWithStats(own)[2][1 : MOST_PIECES + 1]
    left, top, _, height, area = pieces[pieces[:, 3] > 0.5 * letter].T
    if len(area) < 4:
        return False
    level = np.abs((top + height)[:, None] - (top + height)) <= 0.05 * letter + 0.5
    level &= np.abs(left[:, None] - left) < 8 * height[:, None]
    return bool(area[level.sum(axis=1) > 2].sum() > 0.45 * own.sum())
