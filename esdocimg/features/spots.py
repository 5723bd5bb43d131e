"""The keypoints that are stored for a page."""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Grey, Rgb
from esdocimg.features import patches
from esdocimg.features.blank import is_blank
from esdocimg.features.inks import Overprint, overprints
from esdocimg.features.keypoints import PAGE_BASE, PAGE_KEYPOINTS, Detection, Keypoints, pack, prominent, read_patches
from esdocimg.features.scalespace import ScaleSpace
from esdocimg.features.sizes import at_area, grey

OVERPRINT_KEYPOINTS = 80
"""So many of a page's keypoints at most are read from coloured ink alone, where it lies across other print."""


def page_keypoints(page: Grey | Rgb, times: float = 1) -> bytes:
    """A page's spots, read upright and packed; nothing for a blank page. A large one has so many `times` more."""
    if is_blank(tones := grey(page)):
        return b""
    base, count = at_area(tones, times * PAGE_BASE), round(times * PAGE_KEYPOINTS)
    detection = Detection(base, count)
    spots = detection.keypoints(detection.turns()[0])
    lifted = [_lifted_keypoints(each, spots) for each in overprints(page, base)] if page.ndim == 3 else []
    extra = Keypoints.joined([spots[:0], *lifted])
    extra = extra[np.argsort(-extra.sigma, kind="stable")[: round(times * OVERPRINT_KEYPOINTS)]]
    return pack(Keypoints.joined([spots[: count - len(extra)], extra]))


def _lifted_keypoints(patch: Overprint, page: Keypoints) -> Keypoints:
    """A stamp across text shares next to no words with its clean impression, but its ink alone does."""
    space = ScaleSpace(patch.ink)
    blobs = prominent(space, PAGE_KEYPOINTS)
    x, y = np.rint(blobs.xy).astype(int).T
    blobs = blobs[patch.crossed[y, x]][:OVERPRINT_KEYPOINTS]
    angles = np.full(len(blobs), page.upright, np.float32)
    codes = read_patches("descriptor", patches.cut(space, blobs, angles))
    return Keypoints(page.frame, blobs.xy + patch.corner, blobs.sigma, angles, codes)
