"""What a picture shows beyond a page's edges: a desk or a room, or the rest of a sheet of which the page is a part."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.registration.correspondences import to_fractions, transform
from esdocimg.search.cascade import View

ACROSS = 0.04
"""How far to either side of the page's edge the brightness is read, as a share of the page."""
STEP = 0.1
"""A larger step in the logarithm of the brightness is an edge."""
PAPER = 0.7
"""What lies around a darker page is paper if it has this share of the picture's brightest grey."""


def print_beyond(view: View, *to_pages: Array) -> float:
    """The share of the picture's keypoints that lie off these pages, counted by how much they look like print."""
    detection = view.detection
    places = np.array([transform(detection.blobs.xy, each @ to_fractions(detection.frame)) for each in to_pages])
    off = ((places < 0) | (places > 1)).any(axis=2).all(axis=0)
    return float(np.average(off, weights=np.exp(detection.repeatability)))


def seamless(view: View, to_page: Array) -> float:
    """The share of the page's outline within the picture across which the paper goes on, or begins."""
    along = np.linspace(0.1, 0.9, 12)
    ground = cv2.medianBlur(cv2.pyrDown(view.base), 5)
    to_picture = np.linalg.inv(to_page @ to_fractions(ground.shape[::-1]))
    tones = []
    for low in (ACROSS / 2, -ACROSS):
        sides = [np.column_stack([along, np.full_like(along, edge)]) for edge in (low, 1 - low)]
        points = transform(np.vstack([*sides, *(side[:, ::-1] for side in sides)]), to_picture)
        tones.append(cv2.remap(ground + np.float32(8), points[None], None, cv2.INTER_NEAREST, borderValue=np.nan)[0])
    steps = np.abs(np.log(tones[0] / tones[1]))
    paper = (tones[1] > tones[0]) & (tones[1] > PAPER * np.percentile(ground, 90))
    return float(((steps < STEP) | paper).sum() / max(np.isfinite(steps).sum(), 1))
