"""Sort the ink that differs into dust, changed print, and the marks of pens and stamps."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.documents.alignment import Pair, grey
from esdocimg.documents.extent import RIM, Rectangle
from esdocimg.documents.likeness import Likeness
from esdocimg.documents.records import Kind
from esdocimg.documents.residue import PRINT, Residue

LEAST_PIXELS = 3
SPECK_MASS = 0.12
"""The most ink that is dust when it lies away from print, as a share of a black square as high as a small letter."""
COLORED = 0.1
"""How far the colour of added ink lies from that of print, as a share of its darkness."""
JAGS = 0.08
"""In a black-and-white scan, a smaller difference, as a share of that square, may be a break or a blot."""
SOLID = 0.85
"""Ink that fills this much of its box is a bar or a blacking-out. A round hole or seal fills less."""
MOST_PIECES = 3000
EDGE = 0.045
"""How far in, as a share of the page's size, the desk or the shadow of the sheet's edge may reach."""
_AROUND = np.ones((3, 3), np.uint8)


def sort_ink(pair: Pair, likeness: Likeness, left: Residue, letter: float, rough: bool) -> list[tuple[Kind, Rectangle]]:
    """If the pages are `rough`, the smallest differences may come from their compression."""
    if not (left.gained.any() or left.lost.any()):
        return []
    page, before, after = grey(pair.original), _print_of(likeness.original), _print_of(likeness.copy)
    dust = dust_mass(page)
    gained = without_dust(left.gained, left.exchanged, left.darker, before, letter, dust)
    lost = without_dust(left.lost, left.exchanged, -left.darker, after, letter, dust if is_grainy(page) else dust / 2)
    if not (gained.any() or lost.any()):
        return []
    changed, marks = np.zeros_like(lost), np.zeros_like(lost)
    found: list[tuple[Kind, Rectangle]] = []
    paper, cast = _paper_and_cast(pair, before, after)
    for box, own in clusters(gained, letter):
        window = _window(box)
        if _is_edge(box, own, page.shape):
            continue
        replaces = (lost[window] & cv2.dilate(own, np.ones((7, 7), np.uint8))).sum() > 0.2 * own.sum()
        if replaces or kind_of_gain(own, pair.copy[window], before[window], paper, cast, letter) == "changed":
            changed[window] |= own
        else:
            marks[window] |= own
            found.append(("added", box))
    beside_marks = cv2.dilate(marks, np.ones((round(3 * letter),) * 2, np.uint8)) if found else marks
    for box, own in clusters(changed | lost, letter):
        window = _window(box)
        # A stroke comes apart where it crosses print, and throws the alignment off a little.
        if not (beside_marks[window] & own).any() or (lost[window] & own).sum() > 0.1 * letter**2:
            faint = (rough or likeness.fickle is not None) and own.sum() < JAGS * letter**2
            found.append(("unclear" if faint else "changed", box))
        elif own.sum() > 0.1 * letter**2:
            found.append(("added", box))
    return found


def _window(box: Rectangle) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])


def _is_edge(box: Rectangle, own: Array, shape: tuple[int, ...]) -> bool:
    """Whether new darkness comes in from the edge of the page and stays along it."""
    rows, columns = np.nonzero(own)
    y, x = rows + box[1], columns + box[0]
    depth = np.minimum.reduce([x, y, shape[1] - x, shape[0] - y]) / (shape[0] * shape[1]) ** 0.5
    return bool(depth.min() < 1.2 * RIM and depth.max() < EDGE)


def _print_of(page: Array) -> Array:
    page = cv2.add(page, 0, dtype=cv2.CV_8U)
    return (cv2.subtract(cv2.dilate(page, np.ones((11, 11), np.uint8)), page) > PRINT).view(np.uint8)


def _paper_and_cast(pair: Pair, before: Array, after: Array) -> tuple[Array, Array]:
    """The colour of the copy's paper, and how its capture has shifted the hue of the print."""
    shared, bare = ((pair.visible & mask)[::3, ::3] > 0 for mask in (before & after, 1 - (before | after)))
    if not (shared.any() and bare.any()):
        return np.full(3, 255.0), np.zeros(2)
    pages = pair.copy[::3, ::3], pair.original[::3, ::3]
    papers = [np.median(page[bare][::50], axis=0) for page in pages]
    return papers[0], hue(pages[0][shared], papers[0]) - hue(pages[1][shared], papers[1])


def without_dust(mask: Array, exchanged: Array, darkness: Array, print_: Array, letter: float, least: float) -> Array:
    """One page's surplus ink less its specks, which on print are those with a mass under `least`.

    The larger the specks on bare paper, the larger those that are excused on print. Dust only adds ink, so none is
    excused where ink was `exchanged`.
    """
    if not mask.any():
        return mask
    reach = round(letter) | 1
    count, labels = cv2.connectedComponents(cv2.dilate(mask, _AROUND))
    labels = cv2.dilate(labels.astype(np.float32), _AROUND).astype(np.int32)
    places = np.flatnonzero(labels)
    owners = labels.ravel()[places]

    def pixels_in(area: Array) -> Array:
        return np.bincount(owners, area.ravel()[places], count)

    mass = np.bincount(owners, darkness.ravel()[places].clip(0), count) / 255
    on_print = pixels_in(cv2.dilate(print_, np.ones((reach, 2 * reach + 1), np.uint8))) > 0
    small = mass < SPECK_MASS * letter**2
    specks = mass[1:][(small & ~on_print)[1:]]
    dust = min(1.5 * float(np.percentile(specks, 75)), SPECK_MASS / 2 * letter**2) if len(specks) else 0.0
    kept = np.where(on_print, (mass > max(dust, least)) | (pixels_in(mask & exchanged) >= LEAST_PIXELS), ~small)
    result = np.zeros_like(mask)
    result.ravel()[places] = kept[owners] & mask.ravel()[places]
    return result


def dust_mass(page: Grey) -> float:
    """The mass, in black pixels, of a speck of a quarter of a millimetre if the page is A4."""
    return 1.4e-6 * page.size


def is_grainy(page: Grey) -> bool:
    """Whether a sensor made it. Only then may it have dust."""
    return bool((page[:-8:8, ::8] == page[8::8, ::8]).mean() < 0.45)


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


def kind_of_gain(own: Array, copy: Rgb, print_: Array, paper: Array, cast: Array, letter: float) -> Kind:
    """Whether new ink alters or adds to the print, or is a mark. `copy` and `print_` are cut to its box."""
    height, width = own.shape
    touching = bool((cv2.dilate(print_, _AROUND) & own).any())
    if touching and max(height, width) < 2 * letter:
        return "changed"
    if min(height, width) > letter and (grey(copy) < 0.8 * paper.mean()).mean() > SOLID:
        return "changed"
    ink = own > 0
    if np.abs(hue(copy[ink], paper) - cast).max() > COLORED:
        return "added"
    in_line = height < 2.4 * letter and (width < 3 * letter or (height > 0.7 * letter and own.mean() > 0.17))
    return "changed" if in_line or _typeset(own, letter) else "added"


def hue(ink: Array, paper: Array) -> Array:
    """How much more of red and of blue than of green some pixels of ink let through, as shares of their darkness."""
    taken = 1 - ink.mean(axis=0) / (paper + 1)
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
