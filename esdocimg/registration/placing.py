"""Find one whole page on another by their keypoints, with no store between them."""

from __future__ import annotations

from collections.abc import Iterator

from esdocimg.arrays import Grey, Rgb
from esdocimg.features.keypoints import PAGE_BASE, PAGE_KEYPOINTS, Detection, Keypoints, pack
from esdocimg.features.sizes import at_area, grey
from esdocimg.registration.correspondences import Fit, Matcher

LEAST_WEIGHT = 4.0
SURE_WEIGHT = 50.0
"""With a fit of this weight, a page is read in no further way."""
FINE_BASE, FINE_KEYPOINTS = 1_000_000, 3000


def readings(page: Rgb | Grey) -> Iterator[Keypoints]:
    """A page's keypoints: as they are stored, then the other ways up, then finer, for a page that is far away."""
    for area, count in ((PAGE_BASE, PAGE_KEYPOINTS), (FINE_BASE, FINE_KEYPOINTS)):
        detection = Detection(at_area(grey(page), area), count)
        if not len(detection.blobs):
            return
        yield from map(detection.keypoints, detection.turns())


def turned(page: Grey, stored: Keypoints) -> bytes:
    """A page's packed keypoints at the likeliest quarter turn other than the one that it was stored at."""
    detection = Detection(at_area(page, PAGE_BASE), PAGE_KEYPOINTS)
    if not len(detection.blobs):
        return b""
    known = detection.turn_towards(stored.angle)
    return pack(detection.keypoints(next(turn for turn in detection.turns() if turn != known)))


def fitted(original: Keypoints, copy: Keypoints) -> Fit | None:
    fit = Matcher(copy).fit(original) if len(original) and len(copy) else None
    return fit if fit and fit.weight >= LEAST_WEIGHT else None


def located(original: Keypoints, copy: Rgb | Grey) -> Fit | None:
    """The best fit of any reading of the copy."""
    best = None
    for reading in readings(copy):
        if (fit := fitted(original, reading)) and (best is None or fit.weight > best.weight):
            best = fit
        if best and best.weight >= SURE_WEIGHT:
            break
    return best
