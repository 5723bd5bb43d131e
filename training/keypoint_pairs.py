"""Make pairs of patches that show the same spot, on a clean page and in a simulated capture of it.

python -m training.keypoint_pairs PDF_FOLDER OUT.npy --pages 1600 --seed 1
"""

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features import keypoints, patches
from esdocimg.features.scalespace import Blobs, ScaleSpace
from esdocimg.features.sizes import at_area, scaled
from simulation.views import Rng, capture
from training.corpus import from_command_line

LEVELS = 28
"""Patches are saved as bytes, with this many levels to a standard deviation."""
SIZE_WEIGHT = 8
"""Pixels that a unit of log size counts for, in finding a blob's twin."""


def twins(blobs: Blobs, others: Blobs, seen: Array) -> tuple[Array, Array]:
    """The rows of the page's blobs and of the picture's that are the same, given the page point under each pixel."""
    if not len(blobs) or not len(others):
        return np.arange(0), np.arange(0)
    here, right, below = (
        cv2.remap(seen, (others.xy + np.float32(step))[None], None, cv2.INTER_LINEAR)[0]
        for step in ((0, 0), (1, 0), (0, 1))
    )
    (a, b), (c, d) = (right - here).T, (below - here).T
    sigma = others.sigma * np.sqrt(np.abs(a * d - b * c)) + 1e-6
    ours = np.column_stack([blobs.xy, SIZE_WEIGHT * np.log(blobs.sigma)]).astype(np.float32)
    theirs = np.column_stack([here, SIZE_WEIGHT * np.log(sigma)]).astype(np.float32)
    nearest = np.array([match.trainIdx for match in cv2.BFMatcher().match(ours, theirs)])
    close = np.hypot(*(blobs.xy - here[nearest]).T) < 0.7 * blobs.sigma
    found = np.flatnonzero(close & (np.abs(np.log(blobs.sigma / sigma[nearest])) < 0.2))
    return found, nearest[found]


def detected(base: Grey, count: int) -> tuple[Blobs, Array]:
    space = ScaleSpace(base)
    blobs = keypoints.prominent(space, count)
    return blobs, patches.cut(space, blobs, patches.directions(space, blobs.xy))


def as_bytes(rows: Array) -> Array:
    return np.rint(rows * LEVELS).clip(-127, 127).astype(np.int8)


def pairs(page: Grey, rng: Rng) -> Array:
    base = at_area(page, keypoints.PAGE_BASE)
    blobs, clean = detected(base, keypoints.PAGE_KEYPOINTS)
    shrink, zoom = len(base) / len(page), rng.uniform(0.5, 0.9)
    frame = (np.array(page.shape[::-1]) * zoom * rng.uniform(0.75, 1, 2)).astype(int)
    picture, seen = capture(page, (int(frame[0]), int(frame[1])), zoom, rng.uniform(0.1, 1), rng)
    small = scaled(picture, min(shrink / zoom * rng.uniform(0.85, 1.4), 1))
    others, captured = detected(small, 3 * keypoints.PAGE_KEYPOINTS)
    ours, theirs = twins(blobs, others, (cv2.resize(seen, small.shape[::-1]) + 0.5) * shrink - 0.5)
    return as_bytes(np.stack([clean[ours], captured[theirs]], axis=1))


def main() -> None:
    pages, out, rng = from_command_line(__doc__)
    np.save(out, np.concatenate([pairs(page, rng) for page, _ in pages]))


if __name__ == "__main__":
    main()
