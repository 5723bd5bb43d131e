"""Finding a block of the page in a picture where a fold has moved, squeezed or turned it."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array


def _pose(stretch: float = 1, height: float = 1, degrees: float = 0, shear: float = 0) -> Array:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]]) @ np.array([[stretch, shear], [0, height]])


POSES = [
    _pose(),
    *(_pose(stretch=stretch) for stretch in (0.7, 0.84, 1.18)),
    *(_pose(degrees=degrees) for degrees in (-18, -8, 8, 18)),
    *(_pose(shear=shear) for shear in (-0.55, -0.3, 0.3, 0.55)),
    *(_pose(stretch=0.78, shear=shear) for shear in (-0.35, 0.35)),
    _pose(height=0.72),
]
_INVERSES = np.linalg.inv(POSES)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 2e-3)
MOST_STRAIN = 0.7


def locate(page: Array, picture: Array, centre: Array, size: tuple[int, int], reach: int) -> tuple[float, Array]:
    """The correlation of the best place for a block of this size, and the affine map to it from around the centre."""
    half = (np.array(size) - 1) / 2
    around = cut(picture, np.column_stack([np.eye(2), centre]), (size[0] + 2 * reach, size[1] + 2 * reach))
    best, found = -1.0, np.column_stack([np.eye(2), centre])
    for pose, place in zip(POSES, np.dstack([_INVERSES, np.tile(centre, (len(POSES), 1))]), strict=True):
        block = cut(page, place, size)
        _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(around, block, cv2.TM_CCOEFF_NORMED))
        if score > best:
            best, found = score, np.column_stack([pose, centre + corner - reach])
        if best > 0.88:
            break
    block = cut(page, np.column_stack([np.eye(2), centre]), size)
    margin = 6
    near = cut(picture, found, (size[0] + 2 * margin, size[1] + 2 * margin))
    try:
        start = np.array([[1, 0, margin], [0, 1, margin]], np.float32)
        score, fine = cv2.findTransformECC(
            block, near, start, cv2.MOTION_AFFINE, _STOP, np.ones(near.shape, np.uint8), 1
        )
    except cv2.error:  # It raises where it does not converge.
        return best, found
    linear = found[:, :2] @ fine[:, :2]
    if score < best or np.linalg.norm(linear - np.eye(2), 2) > MOST_STRAIN:
        return best, found
    return score, np.column_stack([linear, found @ (*(fine @ (*half, 1) - half - margin), 1)])


def cut(image: Array, place: Array, size: tuple[int, int]) -> Array:
    """A block of this size, whose points, measured from its middle, lie in the image as an affine map says."""
    from_corner = place.astype(float)
    from_corner[:, 2] = place @ ((1 - size[0]) / 2, (1 - size[1]) / 2, 1)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, from_corner, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
