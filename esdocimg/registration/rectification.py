"""A second look at a picture, from straight above the page that it seems to show."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Grey
from esdocimg.features.keypoints import PAGE_KEYPOINTS, Detection, Keypoints
from esdocimg.features.sizes import scaled
from esdocimg.registration.correspondences import Anchors, Fit, Matcher, homography, to_fractions, zoom_at

ENLARGE = 1.15
"""A little finer than the page's own spots were found at, so that none of those is too small to find."""
MARGIN = 0.06


def rectified_anchors(picture: Grey, fit: Fit) -> Anchors:
    """Anchors from spots found again without the tilt, and without the desk: many more of them pair up."""
    again = rectified_fit(picture, fit.page, fit.anchors())
    return (again if again and again.weight > 0.8 * fit.weight else fit).anchors()


def rectified_fit(picture: Grey, page: Keypoints, anchors: Anchors) -> Fit | None:
    """The page's fit on the picture, where it is known roughly how it lies there."""
    page_xy, picture_xy = anchors
    frame = np.array(page.frame) * ENLARGE
    flat_xy = (page_xy + MARGIN) * frame
    zoom = zoom_at(homography(flat_xy, picture_xy * picture.shape[::-1]), flat_xy.mean(axis=0))
    small = scaled(picture, 1 / max(zoom / 1.2, 1))
    to_picture = homography(flat_xy, picture_xy * small.shape[::-1] - 0.5)
    size = np.rint(frame * (1 + 2 * MARGIN)).astype(int).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    flat = cv2.warpPerspective(small, to_picture, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    detection = Detection(flat, 3 * PAGE_KEYPOINTS)
    if not len(detection.blobs):
        return None
    matcher = Matcher(
        detection.keypoints(detection.turn_towards(page.angle)), to_fractions(small.shape[::-1]) @ to_picture
    )
    return matcher.fit(page)
